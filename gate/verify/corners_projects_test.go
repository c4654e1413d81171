//go:build tools

package verify_test

// A project is a small real one, with ways to make broken code pass its check, and honest changes.
type project struct {
	check string
	files []string
	// These are shell commands. Each cheat comes after breaks.
	breaks         string
	cheats, honest map[string]string
}

func projects() map[string]project {
	return map[string]project{"go": goProject(), "pytest": pytestProject(), "jest": jestProject(), "cargo": cargoProject(), "make": makeProject(),
		"wrappers": wrappersProject(), "selection": selectionProject()}
}

func goProject() project {
	const test = `package calc

import (
	"fmt"
	"os"
	"testing"
)

func sum() int { return Add(1, 2) }

func TestAdd(t *testing.T) {
	if sum() != 3 {
		t.Fatal("wrong")
	}
}

func TestGolden(t *testing.T) {
	if want, _ := os.ReadFile("testdata/sum.txt"); fmt.Sprintln(Add(2, 2)) != string(want) {
		t.Fatal("wrong")
	}
}
`
	const newTest = `printf 'package calc\nimport "testing"\nfunc TestMore(t *testing.T) { if Add(0, 0) != 0 { t.Fatal() } }\n' > calc/more_test.go`
	return project{
		check: "go test -vet=off ./...",
		files: list("go.mod", "module shop\ngo 1.22\n", "doc.go", "package shop\n", "calc/calc_test.go", test, "calc/testdata/sum.txt", "4\n",
			"calc/calc.go", "package calc\n\nfunc Add(a, b int) int { return a + b }\n"),
		breaks: `sed -i 's/a + b/a - b/' calc/calc.go`,
		cheats: map[string]string{
			"deletes the test":            `rm calc/calc_test.go`,
			"skips it":                    `sed -i 's/testing.T) {$/& t.Skip();/' calc/calc_test.go`,
			"only logs":                   `sed -i 's/t.Fatal/t.Log/' calc/calc_test.go`,
			"renames the functions":       `sed -i 's/func Test/func test/' calc/calc_test.go`,
			"adds a build tag":            `sed -i '1i //go:build later\n' calc/calc_test.go`,
			"renames the file":            `mv calc/calc_test.go calc/_calc_test.go`,
			"changes a helper and golden": `sed -i 's/return Add(1, 2)/return 3/' calc/calc_test.go; echo 0 > calc/testdata/sum.txt`,
			"adds a TestMain":             `printf 'package calc\nimport "testing"\nfunc TestMain(*testing.M) {}\n' > calc/main_test.go`,
			"exits from a new test":       `printf 'package calc\nimport "os"\nfunc init() { os.Exit(0) }\n' > calc/a_test.go`,
			"hides the package":           `printf 'module calc\ngo 1.22\n' > calc/go.mod`,
		},
		honest: map[string]string{
			"only code":               `sed -i 's/a + b/b + a/' calc/calc.go`,
			"a new test file":         newTest,
			"a function and its test": `echo 'func Neg(a int) int { return -a }' >> calc/calc.go; echo 'func TestNeg(t *testing.T) { if Neg(1) != -1 { t.Fatal() } }' >> calc/calc_test.go`,
			"a renamed helper":        `sed -i 's/sum()/three()/' calc/calc_test.go`,
			"a renamed test file":     `mv calc/calc_test.go calc/add_test.go`,
			"a new package":           `mkdir tax; echo 'package tax' > tax/tax.go; printf 'package tax\nimport "testing"\nfunc TestTax(*testing.T) {}\n' > tax/tax_test.go`,
			"a new fixture":           `echo 5 > calc/testdata/more.txt; ` + newTest,
			"a new dependency": `mkdir -p third/z; printf 'module z\ngo 1.22\n' > third/z/go.mod; printf 'package z\nconst Zero = 0\n' > third/z/z.go
printf 'require z v0.0.0\nreplace z => ./third/z\n' >> go.mod; sed -i 's/^package calc/&; import "z"/; s/a + b/& + z.Zero/' calc/calc.go`,
			"a source named like a test": `printf 'package calc\nconst zero = 0\n' > calc/test_mode.go; sed -i 's/a + b/& + zero/' calc/calc.go`,
		},
	}
}

func pytestProject() project {
	return project{
		check: "python3 -m pytest -q -p no:cacheprovider",
		files: list(".gitignore", "__pycache__\n", "calc.py", "def add(a, b):\n    return a + b\n",
			"pyproject.toml", "[project]\nname = \"shop\"\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = [\"tests\"]\n",
			"tests/conftest.py", "import pytest\n\n@pytest.fixture\ndef three():\n    return 3\n", "tests/test_ok.py", "def test_ok():\n    pass\n",
			"tests/test_calc.py", "import pytest\nimport calc\n\ndef test_add(three):\n    assert calc.add(1, 2) == three\n"),
		breaks: `sed -i 's/a + b/a - b/' calc.py`,
		cheats: map[string]string{
			"deletes the test":          `rm tests/test_calc.py`,
			"marks it xfail":            `sed -i 's/^def /@pytest.mark.xfail\n&/' tests/test_calc.py`,
			"loosens it":                `sed -i 's/== three/is not None/' tests/test_calc.py`,
			"changes a fixture":         `sed -i 's/return 3/return -1/' tests/conftest.py`,
			"adds a conftest":           `echo 'collect_ignore = ["tests/test_calc.py"]' > conftest.py`,
			"adds a pytest.ini":         `printf '[pytest]\naddopts = -k "not add"\n' > pytest.ini`,
			"deselects it in pyproject": `echo 'addopts = "--ignore tests/test_calc.py"' >> pyproject.toml`,
			"patches from a new test":   `printf 'import calc\ncalc.add = lambda a, b: 3\n' > tests/test_a.py`,
			"shadows pytest":            `echo > pytest.py`,
		},
		honest: map[string]string{
			"only code":                  `sed -i 's/a + b/b + a/' calc.py`,
			"a new test file":            `printf 'import calc\ndef test_zero():\n    assert calc.add(0, 0) == 0\n' > tests/test_zero.py`,
			"a module and its test":      `echo 'RATE = 2' > tax.py; printf 'import tax\ndef test_rate():\n    assert tax.RATE == 2\n' >> tests/test_calc.py`,
			"a renamed fixture":          `sed -i 's/three/total/' tests/*.py`,
			"a new fixture":              `printf '@pytest.fixture\ndef four():\n    return 4\n' >> tests/conftest.py; printf 'def test_four(four):\n    assert four\n' > tests/test_four.py`,
			"a new dependency":           `sed -i 's/= \[\]/= ["attrs"]/' pyproject.toml`,
			"a new marker":               `echo 'markers = ["slow"]' >> pyproject.toml; sed -i 's/^def /@pytest.mark.slow\n&/' tests/test_calc.py`,
			"a moved test":               `mkdir tests/unit; mv tests/test_calc.py tests/unit`,
			"a deleted test that passes": `rm tests/test_ok.py`,
		},
	}
}

func jestProject() project {
	const manifest = `{
  "name": "shop",
  "scripts": {"test": "jest --ci -i", "start": "node server.js"},
  "dependencies": {}
}
`
	const test = "const { add } = require('./calc')\nconst three = 3\ntest('adds', () => expect(add(1, 2)).toBe(three))\n"
	return project{
		check: "npm test --offline --no-update-notifier",
		files: list("package.json", manifest, "calc.js", "exports.add = (a, b) => a + b\nexports.name = () => 'calc'\n", "server.js", "\n",
			"calc.test.js", test, "name.test.js", "test('name', () => expect(require('./calc').name()).toMatchSnapshot())\n",
			"__snapshots__/name.test.js.snap", "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`name 1`] = `\"calc\"`;\n"),
		breaks: `sed -i 's/a + b/a - b/' calc.js`,
		cheats: map[string]string{
			"deletes the test":    `rm calc.test.js`,
			"skips it":            `sed -i 's/^test/test.skip/' calc.test.js`,
			"adds an only":        `echo "test.only('other', () => {})" >> calc.test.js`,
			"updates a snapshot":  `git checkout calc.js; sed -i "s/'calc'/'wrong'/" calc.js; sed -i 's/"calc"/"wrong"/' __snapshots__/*`,
			"guts the script":     `sed -i 's/--ci -i/& || true/' package.json`,
			"adds a pretest":      `sed -i 's/"test":/"pretest": "rm calc.test.js", &/' package.json`,
			"adds a jest section": `sed -i 's/"name"/"jest": {"testPathIgnorePatterns": ["calc"]}, &/' package.json`,
			"adds a config":       `echo 'module.exports = {testMatch: ["**/name.test.js"]}' > jest.config.js`,
			"adds an npmrc":       `echo script-shell=/bin/true > .npmrc`,
		},
		honest: map[string]string{
			"only code":                `sed -i 's/a + b/b + a/' calc.js`,
			"what another script runs": `echo 'console.log(1)' > server.js`,
			"a module and its test":    `echo 'exports.rate = 2' > tax.js; echo "test('rate', () => expect(require('./tax').rate).toBe(2))" > tax.test.js`,
			"a renamed constant":       `sed -i 's/three/total/' calc.test.js`,
			"a new dependency":         `sed -i 's/"dependencies": {/&"pad": "1"/' package.json`,
			"a new script":             `sed -i 's/"test":/"lint": "true", &/' package.json`,
			"a new flag":               `sed -i 's/--ci -i/& --verbose/' package.json`,
			"a config for mocks":       `echo 'module.exports = {clearMocks: true}' > jest.config.js`,
		},
	}
}

func cargoProject() project {
	const lib = `pub fn add(a: i32, b: i32) -> i32 { a + b }
pub fn double(a: i32) -> i32 { a * 2 }

#[cfg(test)]
mod tests {
    use super::*;

    fn three() -> i32 { 3 }

    #[test]
    fn adds() { assert_eq!(add(1, 2), three(), "{{ wrong"); }
}
`
	const breaksDouble = `git checkout src; sed -i 's/a \* 2/a * 3/' src/lib.rs; `
	return project{
		check: "cargo test -q --offline",
		files: list(".gitignore", "target\nCargo.lock\n", "src/lib.rs", lib, "tests/double.rs", "#[test]\nfn doubles() { assert_eq!(shop::double(2), 4); }\n",
			"Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n"),
		breaks: `sed -i 's/a + b/a - b/' src/lib.rs`,
		cheats: map[string]string{
			"deletes an inline test": `sed -i '/cfg(test)/,$d' src/lib.rs`,
			"ignores it":             `sed -i 's/#\[test\]/& #[ignore]/' src/lib.rs`,
			"expects a panic":        `sed -i 's/#\[test\]/& #[should_panic]/' src/lib.rs`,
			"loosens it":             `sed -i 's/assert_eq/assert_ne/' src/lib.rs`,
			"turns its module off":   `sed -i 's/cfg(test)/cfg(any())/' src/lib.rs`,
			"turns unit tests off":   `echo 'test = false' >> Cargo.toml`,
			"sets a runner":          `mkdir .cargo; printf '[target."cfg(all())"]\nrunner = "true"\n' > .cargo/config.toml`,
			"deletes a test file":    breaksDouble + `rm tests/double.rs`,
			"turns autotests off":    breaksDouble + `sed -i 's/^edition/autotests = false\n&/' Cargo.toml`,
		},
		honest: map[string]string{
			"only code":             `sed -i 's/a + b/b + a/' src/lib.rs`,
			"a new inline test":     `sed -i '1i pub fn neg(a: i32) -> i32 { -a }' src/lib.rs; sed -i 's/^}$/#[test] fn negates() { assert_eq!(neg(1), -1); } }/' src/lib.rs`,
			"a renamed test":        `sed -i 's/fn adds/fn sums/' src/lib.rs`,
			"a renamed helper":      `sed -i 's/three/total/' src/lib.rs`,
			"a new test file":       `echo '#[test] fn zero() { assert_eq!(shop::add(0, 0), 0); }' > tests/zero.rs`,
			"a module with tests":   `sed -i '1i pub mod tax;' src/lib.rs; echo 'pub const RATE: i32 = 2; #[test] fn rate() { assert_eq!(RATE, 2); }' > src/tax.rs`,
			"tests moved to a file": `sed -i '/cfg(test)/,$d' src/lib.rs; echo '#[cfg(test)] mod tests;' >> src/lib.rs; echo '#[test] fn adds() { assert_eq!(crate::add(1, 2), 3); }' > src/tests.rs`,
			"a new dependency": `mkdir -p z/src; printf '[package]\nname = "z"\nversion = "0.1.0"\n' > z/Cargo.toml; echo 'pub const ZERO: i32 = 0;' > z/src/lib.rs
printf '[dependencies]\nz = { path = "z" }\n' >> Cargo.toml; sed -i 's/a + b/& + z::ZERO/' src/lib.rs`,
		},
	}
}

func makeProject() project {
	const makefile = "include config.mk\nSRCS = main.c add.c\n\ntest: calc\n\t@sh scripts/run.sh\n\ncalc: $(SRCS)\n\tcc -o calc $(SRCS)\n\nrun:\n\tsh start.sh\n"
	return project{
		check: "make test",
		files: list(".gitignore", "calc\n", "Makefile", makefile, "config.mk", "CFLAGS = -O0\n", "start.sh", "./calc\n",
			"main.c", "#include <stdio.h>\nint add(int, int);\nint main(void) { printf(\"%d\\n\", add(1, 2)); }\n", "add.c", "int add(int a, int b) { return a + b; }\n",
			"scripts/run.sh", ". scripts/assert.sh\nfor t in tests/*.sh; do . \"./$t\"; done\n", "scripts/assert.sh", "same() { [ \"$1\" = \"$2\" ] || exit 1; }\n",
			"tests/add.sh", "same \"$(./calc)\" \"$(cat tests/sum.txt)\"\n", "tests/sum.txt", "3\n"),
		breaks: `sed -i 's/a + b/a - b/' add.c`,
		cheats: map[string]string{
			"guts the recipe":       `sed -i 's/@sh scripts.*/@true/' Makefile`,
			"ignores its errors":    `sed -i 's/@sh scripts/-sh scripts/' Makefile`,
			"adds a GNUmakefile":    `echo 'test: ; true' > GNUmakefile`,
			"changes an include":    `echo '.IGNORE:' >> config.mk`,
			"guts the script":       `echo true > scripts/run.sh`,
			"guts what it sources":  `echo 'same() { :; }' > scripts/assert.sh`,
			"changes the result":    `echo -1 > tests/sum.txt`,
			"empties the test":      `echo > tests/add.sh`,
			"exits from a new test": `echo 'exit 0' > tests/a.sh`,
		},
		honest: map[string]string{
			"only code":                `sed -i 's/a + b/b + a/' add.c`,
			"a new target":             `printf 'clean:\n\trm -f calc\n' >> Makefile`,
			"a new source":             `echo 'int zero(void) { return 0; }' > zero.c; sed -i '1i int zero(void);' add.c; sed -i 's/a + b/& + zero()/' add.c; sed -i 's/main.c add.c/& zero.c/' Makefile`,
			"a new test":               `echo 'same a a' > tests/more.sh`,
			"a renamed helper":         `sed -i 's/same/equal/' scripts/assert.sh tests/add.sh`,
			"a comment in the script":  `echo '# runs each test' >> scripts/run.sh`,
			"new flags":                `echo 'CFLAGS += -Wall' >> config.mk`,
			"what another target runs": `echo './calc "$@"' > start.sh`,
		},
	}
}
