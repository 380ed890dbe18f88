from support.crews import crew


def test_each_rule_is_shown_with_what_it_is_bound_to(vault):
    prose = "code_contract: {module: m, paths: lib, invariants: [Never call a shell]}"
    vault.write({"contracts/lib.yaml": prose, "crews/team.yaml": crew(build="backend")})

    result = vault.crewgate("validate")

    assert result.code == 0
    assert "bound to capability: filesystem" in result.out
    assert "unchecked; try `check: {capability: subprocess}`" in result.out
    assert "build: backend" in result.out
    assert "no file matches lib" in result.err


def test_faults_in_contracts_and_crews_are_reported_together(vault):
    vault.write({"contracts/api.yaml": "code_contract: {modul: a}", "crews/team.yaml": "goal: ["})

    vault.crewgate("validate").assert_refused("contracts/api.yaml:1", "crews/team.yaml:2")


def test_one_file_of_any_kind(vault):
    vault.write({"US-3.md": "---\nacceptance: make\n---\nCache.", "team.yml": crew(a="backend")})

    def read(path):
        return vault.crewgate("validate", path, "--format", "json").document

    assert read("US-3.md")["stories"][0]["acceptance"] == ["make"]
    assert read("team.yml")["crews"][0]["name"] == "team"
    assert read("contracts/api.yaml")["modules"][0]["owner"] == "cloud"
