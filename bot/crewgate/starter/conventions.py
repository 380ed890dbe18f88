"""The names that projects give to their files and folders. Names are matched without case."""

import re
from fnmatch import translate


def _names(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs.split())), re.IGNORECASE)


_SCRIPT_TESTS = ("**/__tests__/**", "**/__snapshots__/**", "**/*.test.*", "**/*.spec.*")
TESTS_BESIDE_SOURCE = {
    "python": ("**/test_*.py", "**/*_test.py", "**/tests.py", "**/conftest.py"),
    "typescript": _SCRIPT_TESTS,
    "javascript": _SCRIPT_TESTS,
    "go": ("**/*_test.go", "**/testdata/**"),
    "rust": ("**/tests.rs",),
}
TEST_FOLDER = _names(
    """test tests spec specs e2e cypress __mocks__ __fixtures__ test-d test_* test-* tests_*
    *_tests *-tests *_test *-test *.tests *.test *.unittests *.integrationtests"""
)
TOP_TEST_FILE = _names("test.* tests.* runtests.py")
TOP_TEST_FOLDER = _names("testing fixtures")
DOCS_FOLDER = _names("doc docs documentation .changeset changelog.d changelogs newsfragments")
TOP_DOCS_FOLDER = _names("changelog changes news man website")
EXAMPLES_FOLDER = _names("example examples sample samples demo demos playground")
SCRIPTS_FOLDER = _names("script scripts bench benches benchmark benchmarks")
TOP_SCRIPTS_FOLDER = _names("bin build ci dev extras hack misc tools tooling perf perf-*")
TOP_DEPLOYMENT_FOLDER = _names(
    """deploy deployment deployments infra infrastructure terraform k8s kubernetes helm charts
    docker ansible"""
)
FOREIGN_FOLDER = _names("node_modules __pycache__ *.egg-info")
TOP_FOREIGN_FOLDER = _names("vendor third_party third-party dist target crews verdicts")
TOP_CREWGATE_FOLDER = _names("contracts stories reports")

CHANGELOG = _names("changelog* changes* history* news* release*notes*")
DOCS_FILE = _names(
    """*.md *.mdx *.markdown *.mkd *.rst *.adoc *.asciidoc *.textile *.org readme readme.txt
    mkdocs.y*ml .readthedocs.y*ml"""
)
PACKAGE_PAGE = _names("readme.md readme.markdown readme.rst changelog.md changes.rst")
CHANGELOG_SUFFIXES = ("", ".md", ".markdown", ".adoc", ".rst", ".txt")
# Legal terms, and the instructions that coding agents follow.
PEOPLES_FILE = _names("licen[cs]e* copying* notice* agents.md claude.md gemini.md")
DEPLOYMENT_FILE = _names(
    """dockerfile dockerfile.* *.dockerfile containerfile .dockerignore docker-compose*.y*ml
    compose.y*ml compose.*.y*ml procfile fly.toml vercel.json netlify.toml render.yaml
    serverless.y*ml wrangler.toml *.tf *.tfvars"""
)
PACKAGE_MANIFEST = _names(
    """pyproject.toml setup.py package.json go.mod cargo.toml pom.xml build.gradle
    build.gradle.kts *.csproj"""
)
BUILD_SCRIPT = _names(
    """setup.py noxfile.py manage.py build.rs gruntfile.* gulpfile.* *.config.js *.config.[cm]js
    *.config.ts *.config.[cm]ts *.conf.js .*rc.js .*rc.cjs"""
)
PROJECT_FILE = _names(
    """*.toml *.cfg *.ini *.json *.jsonc *.lock *.lockb *-lock.yaml pnpm-workspace.yaml *.in
    *requirements*.txt constraints*.txt pipfile environment.y*ml go.sum go.work go.work.sum
    *.gradle *.gradle.kts gradle.properties *.sln *.slnx *.props *.targets makefile justfile
    cmakelists.txt gemfile *.gemspec .gitignore"""
)
