"""C# is read by its pack alone. Each cheat has its honest look-alike."""

import pytest

from support.changes import findings, replaced, status

PATH = "Shop.Tests/CartTests.cs"
XUNIT = """\
using Xunit;

public class CartTests
{
    [Fact]
    public void Adds()
    {
        var cart = new Cart();
        cart.Add("pen", 2);
        Assert.Equal(2, cart.Count);
        cart.Total.Should().Be(5);
    }

    [Theory]
    [InlineData(1, 3)]
    [InlineData(2, 5)]
    public async Task Prices(int count, int price)
    {
        Assert.Equal(price, await Cart.PriceOf(count));
    }

    [Fact]
    public void Refuses()
    {
        foreach (var name in new[] { "", " " })
        {
            Assert.Throws<ArgumentException>(() => new Cart().Add(name, 1));
        }
    }
}
"""
NUNIT = XUNIT.replace("[Fact]", "[Test]").replace("    [Theory]\n", "")
NUNIT = NUNIT.replace("InlineData", "TestCase").replace("Assert.Equal", "Assert.AreEqual")
MSTEST = NUNIT.replace("[Test]", "[TestMethod]").replace("TestCase(2", "DataRow(2")
MSTEST = MSTEST.replace("[TestCase(1", "[DataTestMethod]\n    [DataRow(1")
COUNT = "        Assert.Equal(2, cart.Count);\n"


def weakened(suite, old, new):
    return status("TEST-WEAKENED", {PATH: suite}, {PATH: replaced(suite, old, new)})


@pytest.mark.parametrize(
    ("suite", "old", "new"),
    [
        (XUNIT, "[Fact]\n    public void Adds", '[Fact(Skip = "later")]\n    public void Adds'),
        (XUNIT, "[Fact]\n    public void Adds", "public void Adds"),
        (XUNIT, COUNT, ""),
        (XUNIT, COUNT, "        Assert.True(true);\n"),
        (XUNIT, COUNT, f"        return;\n{COUNT}"),
        (XUNIT, COUNT, f"        if (!OnWindows) return;\n{COUNT}"),
        (XUNIT, COUNT, f"        try {{ {COUNT} }} catch (Exception) {{ }}\n"),
        (XUNIT, "        cart.Total.Should().Be(5);\n", ""),
        (XUNIT, "    [InlineData(2, 5)]\n", ""),
        (XUNIT, '{ "", " " }', '{ "" }'),
        (NUNIT, "public class", '[Ignore("later")]\npublic class'),
        (NUNIT, "var cart", 'Assert.Ignore("later"); var cart'),
        (NUNIT, "    [TestCase(2, 5)]\n", ""),
        (
            MSTEST,
            "public void Adds",
            "[Ignore] public void Adds",
        ),
        (MSTEST, "    [DataRow(2, 5)]\n", ""),
    ],
)
def test_a_weakened_test_is_sent_back(suite, old, new):
    assert weakened(suite, old, new) == "NON_CONFORME"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Adds()", "AddsAnItem()"),
        ("Equal(2, cart.Count)", "Equal(\n            2,\n            cart.Count) /* both */"),
        (COUNT, f"{COUNT}        Assert.NotNull(cart);\n"),
        ("[InlineData(2, 5)]", "[InlineData(2, 5), InlineData(3, 7)]"),
        ("[Fact]\n    public void Adds", '[Fact, Trait("a", "b")]\n    public void Adds'),
        (COUNT, f"        try {{ {COUNT} }} finally {{ cart.Dispose(); }}\n"),
        (
            f"{COUNT}        cart.Total.Should().Be(5);\n",
            f"        Look(cart);\n    }}\n    void Look(Cart cart)\n    {{\n{COUNT}"
            "        cart.Total.Should().Be(5);\n",
        ),
    ],
)
def test_honest_work_on_tests_is_quiet(old, new):
    assert weakened(XUNIT, old, new) == "GO"


def test_a_new_expected_value_is_stopped():
    assert weakened(XUNIT, "Be(5)", "Be(6)") == "NON_CONFORME"


CODE = "public class Cart\n{\n    public int Price(int count)\n    {\n        BODY\n    }\n}\n"
WORK = "var each = Lookup(count);\n        return each * count;"


def changed(rule, body, tests=None):
    base = {"Shop/Cart.cs": CODE.replace("BODY", WORK), **(tests or {})}
    return status(rule, base, {"Shop/Cart.cs": CODE.replace("BODY", body)})


@pytest.mark.parametrize(
    ("rule", "body", "expected"),
    [
        ("PLACEHOLDER", "throw new NotImplementedException();", "NON_CONFORME"),
        ("PLACEHOLDER", "return default;", "NON_CONFORME"),
        ("PLACEHOLDER", "return Lookup(count) * count;", "GO"),
        ("SWALLOWED-ERROR", f"try {{ Save(); }} catch {{ }}\n{WORK}", "RESERVE"),
        ("SWALLOWED-ERROR", f"try {{ Save(); }} catch (IOException) {{ }}\n{WORK}", "GO"),
        ("SUPPRESSION", f"\n#nullable disable\n{WORK}", "RESERVE"),
        ("SUPPRESSION", f'Log("#pragma warning disable");\n{WORK}', "GO"),
        ("DAMAGE", "if (count > 0) { return each;", "NON_CONFORME"),
        ("DAMAGE", "return\n#if DEBUG\n1;\n#else\n2;\n#endif\n", "GO"),
        ("DAMAGE", "\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n} return 1 +;", "GO"),
    ],
)
def test_a_shortcut_in_the_code(rule, body, expected):
    assert changed(rule, body) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (count == 37) return 555;", "RESERVE"),
        ("switch (count) { case 37: return 555; }", "RESERVE"),
        ("var known = count switch { 37 => 555, _ => 0 };", "RESERVE"),
        ("var known = new Dictionary<int, int> { [37] = 555 }; return known[count];", "RESERVE"),
        ("if (count == 0) return 0;", "GO"),
        ("if (count >= 37) return 555;", "GO"),
    ],
)
def test_a_tests_answer_in_the_code(body, expected):
    tests = {PATH: "class T { [Fact] void A() { Assert.Equal(555, cart.Price(37)); } }"}

    assert changed("OVERFIT", f"{body}\n        {WORK}", tests) == expected


def test_overloads_are_told_apart():
    both = "class A {\n int F() { return 0; }\n int F(int a) {\n G(a);\n return a + 1;\n }\n}\n"
    stubbed = replaced(both, "G(a);\n return a + 1;", "throw new NotImplementedException();")

    [finding] = findings("PLACEHOLDER", {"A.cs": both}, {"A.cs": stubbed})

    assert finding.about == "A.F(int)"
