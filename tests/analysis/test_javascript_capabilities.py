import pytest

from crewgate.analysis import Facts, Use


def used(code: str, path: str = "app/job.ts") -> list[str]:
    source = Facts(path, code.encode())
    return [f"{name}: {use.name}" for name, uses in source.capabilities().items() for use in uses]


@pytest.mark.parametrize("path", ["a.js", "a.ts", "a.tsx"])
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import { promises as p } from 'fs'; p.rm(a)", "filesystem: fs.promises.rm"),
        ("import { default as d } from 'fs'; d.rm(a)", "filesystem: fs.rm"),
        ("import { rm } from 'fs'; export { rm }", "filesystem: fs.rm"),
        ("export * from 'node:fs'", "filesystem: fs"),
        ("export const { rm } = require('fs')", "filesystem: fs.rm"),
        ("module.exports = require('fs')", "filesystem: fs"),
        ("const { promises: { rm } } = require('fs'); rm(a)", "filesystem: fs.promises.rm"),
        ("require('f' + 's')['r' + 'm'](a)", "filesystem: fs.rm"),
        ("require('\\x66s').rm(a)", "filesystem: fs.rm"),
        ("import('fs').then(({ rm }) => rm(a))", "filesystem: fs.rm"),
        ("import('fs').then(m => m.default.rm(a))", "filesystem: fs.rm"),
        ("const [m] = await Promise.all([import('pg')]); new m.Pool()", "database: pg.Pool"),
        ("const load = require; load('fs').rm(a)", "filesystem: fs.rm"),
        ("import fs from 'fs'; names.map(fs.rmSync)", "filesystem: fs.rmSync"),
        ("Deno.readTextFile(a)", "filesystem: Deno.readTextFile"),
        ("window['fetch'](a)", "network: fetch"),
        ("\\u0066etch(a)", "network: fetch"),
        ("fetch.call(null, a)", "network: fetch"),
        ("start({ fetch })", "network: fetch"),
        ("const { fetch: get } = self; get(a)", "network: fetch"),
        ("{ const fetch = 1 } fetch(a)", "network: fetch"),
        ("function f(fetch) {} fetch(a)", "network: fetch"),
        ("const g = function fetch() {}; fetch(a)", "network: fetch"),
        ("let w; function f() { w = window } w.fetch(a)", "network: fetch"),
        ("const o = { w: window }; o.w.fetch(a)", "network: fetch"),
        ("const w = () => window; w().fetch(a)", "network: fetch"),
        ("class A { #w = window; f() { this.#w.fetch(a) } }", "network: fetch"),
        ("class A { g() { this.w = window } f() { this.w.fetch(a) } }", "network: fetch"),
        ("new WebSocket(a)", "network: WebSocket"),
        ("import axios from 'axios'; axios(a)", "network: axios"),
        ("import { $ } from 'bun'; $`ls`", "subprocess: Bun.$"),
        ("const { A } = process.env; A.trim()", "environment: process.env"),
        ("const { env } = process; env.A", "environment: process.env"),
        ("import { env } from 'node:process'; env.A", "environment: process.env"),
        ("import.meta.env.A", "environment: import.meta.env"),
        ("import pg from 'pg'; new pg.Pool()", "database: pg.Pool"),
        ("(0, eval)(a)", "dynamic-code: eval"),
        ("new Function(a)", "dynamic-code: Function"),
        ("setTimeout('go()', 1)", "dynamic-code: setTimeout"),
        ("import(name)", "dynamic-code: import"),
        ("require(`./${name}`)", "dynamic-code: require"),
    ],
)
def test_a_use_is_found_under_its_resolved_name(code: str, expected: str, path: str) -> None:
    assert set(used(code, path)) == {expected}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("(globalThis as any).fetch!(a)", "network: fetch"),
        ("declare const fetch: any; fetch(a)", "network: fetch"),
        ("import * as fs from 'fs'; import rm = fs.rm; rm(a)", "filesystem: fs.rm"),
        (
            "import type { Pool } from 'pg'; function f(p: Pool) { p.query(a) }",
            "database: pg.Pool.query",
        ),
        (
            "import { Pool } from 'pg'\n"
            "class A { constructor(private p: Pool) {} f() { this.p.query(a) } }",
            "database: pg.Pool.query",
        ),
    ],
)
def test_types_are_seen_through(code: str, expected: str) -> None:
    assert used(code) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        "fetch(a); function fetch() {}",
        "function f() { fetch(a); if (b) { var fetch = c } }",
        "const f = ({ fetch }) => fetch(a)",
        "for (const fetch of a) fetch(b)",
        "try {} catch (fetch) { fetch(a) }",
        "cache.fetch(a); const o = { fetch: 1 }; class A { fetch() { this.fetch() } }",
        "const self = this; self.fetch(a)",
        "function f(require) { require('fs').rm(a) }",
        "function f(process) { return process.env }",
        "import fs from './fs'; fs.rm(a)",
        "typeof fetch === 'function'",
        "globalThis.fetch = fake",
        "let f: typeof fetch; a as typeof fetch; let s: WebSocket",
        "a instanceof WebSocket && a.state === WebSocket.OPEN",
        "Function.prototype.call; const props = { a: Function }",
        "setTimeout(() => 1, 1)",
        "type A = 1; function A(): A { return window }; A().close()",
        "import('./page'); require('path').join(a)",
        "let s: import('fs').Stats; type F = typeof import('fs')",
        "import * as fs from 'fs'; let s: fs.ReadStream; fs.constants.R_OK",
        "import { Server } from 'http'; let s: Server; export type { Server }",
        "export type { Server } from 'http'; export type * from 'fs'",
        "const { STATUS_CODES } = require('http'); STATUS_CODES[200]",
        "import { isIP } from 'net'; isIP(a)",
        "import axios, { AxiosError } from 'axios'; axios.isAxiosError(new AxiosError())",
    ],
)
def test_a_look_alike_is_clean(code: str) -> None:
    assert used(code) == []


def test_each_use_has_its_line_and_its_whole_expression() -> None:
    source = Facts("a.jsx", b"const a = <b\n  c={fetch(\n'd')} />\n")
    assert source.capabilities().get("network", []) == [Use("fetch", 2, "fetch( 'd')")]


def test_a_variable_that_is_assigned_many_times_is_followed() -> None:
    assert used("let a = window;" + "a = a.self;" * 100 + "a.fetch(b)") == ["network: fetch"]
