import pytest

from crewgate.analysis import CAPABILITIES, Facts


def used(path: str, code: str) -> list[tuple[str, str, int]]:
    source = Facts(path, code.encode())
    return [
        (it, use.name, use.line) for it in CAPABILITIES for use in source.capabilities().get(it, [])
    ]


def test_go() -> None:
    code = """
        package a
        import (sys "os"; "net/url"; _ "github.com/jackc/pgx/v5")
        // é sys.Remove(a)
        func f() { url.Parse("sys.Remove(a)"); sys.Exit(1) }
        func g() { sys.Getenv("A") }
    """
    assert used("a.go", code) == [
        ("environment", "os.Getenv", 6),
        ("database", "github.com/jackc/pgx/v5", 3),
    ]


def test_java() -> None:
    code = """import java.nio.file.*;
        import java.sql.SQLException;
        import java.net.Socket;
        class A { void f() {
            Files.delete(Path.of("a"));
            Runtime.getRuntime().exec(a);
            Runtime.getRuntime().availableProcessors();
        } }
    """
    assert used("A.java", code) == [
        ("filesystem", "java.nio.file.Files.delete", 5),
        ("network", "java.net.Socket", 3),
        ("subprocess", "java.lang.Runtime.getRuntime.exec", 6),
    ]


def test_rust() -> None:
    code = """use std::{env, net::IpAddr, process::{self, Command as Run}};
        fn f() {
            println!("{}", env::var("A"));
            ::std::fs::read("a");
            process::exit(env::args().len());
        }
    """
    assert used("a.rs", code) == [
        ("filesystem", "std::fs::read", 4),
        ("subprocess", "std::process::Command", 1),
        ("environment", "std::env::var", 3),
    ]


def test_csharp() -> None:
    code = """using System.Diagnostics;
        using Npgsql;
        class A { object F() {
            Debug.Assert(File.Exists(Path.Combine("a", "b")));
            var c = new HttpClient();
            return File(bytes, "text/plain");
        } }
    """
    assert used("A.cs", code) == [
        ("filesystem", "System.IO.File.Exists", 4),
        ("network", "System.Net.Http.HttpClient", 5),
        ("database", "Npgsql", 2),
    ]


@pytest.mark.parametrize("path", ["A.java", "A.cs"])
def test_a_type_of_the_file_shadows_the_platforms(path: str) -> None:
    code = "class File {} class ProcessBuilder { void f() { new ProcessBuilder(); File.Read(); } }"
    assert used(path, code) == []
