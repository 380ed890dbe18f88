"""The versions of Node, Go, Java and .NET that the workflow installs for a project."""

import pytest

from crewgate.forge.toolchains import wanted_versions
from crewgate.repository.git import Repository
from crewgate.repository.snapshots import WorkTreeSnapshot


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({".nvmrc": b"\xef\xbb\xbflts/iron\r\n"}, {"node": "lts/iron"}),
        ({".nvmrc": "v20.1.0", "package.json": '{"engines": {"node": "18"}}'}, {"node": "v20.1.0"}),
        ({"package.json": '{"engines": {"npm": "10", "node": ">=22 <23"}}'}, {"node": ">=22 <23"}),
        ({"package.json": '{"dependencies": {"node": "8"}}'}, {}),
        ({".nvmrc": '22"\n$(id)\n'}, {}),
        ({"go.mod": "module a\n\ngo 1.22\n\ntoolchain go1.23.4\n"}, {"go": "1.23.4"}),
        (
            {".tool-versions": "golang 1.22.1\njava temurin-21.0.2\n"},
            {"go": "1.22.1", "java": "21"},
        ),
        ({".java-version": "1.8\n"}, {"java": "8"}),
        ({"pom.xml": "<maven.compiler.release>21</maven.compiler.release>"}, {"java": "21"}),
        ({"build.gradle.kts": "languageVersion = JavaLanguageVersion.of(25)"}, {"java": "25"}),
        ({"global.json": '{"sdk": {"version": "8.0.100"}}'}, {"dotnet": "8.0.100"}),
    ],
)
def test_the_version_is_the_one_that_the_project_names(repo, files, wanted):
    repo.write(files)

    with Repository(repo.folder) as repository:
        assert wanted_versions(WorkTreeSnapshot(repository)) == wanted
