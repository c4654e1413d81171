package judges

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// These patterns tell a judge by its path.
const (
	testFolder = `(^|/)(tests?|__tests__|testdata|test[-_]data|test[-_]?(utils?|helpers?)|(__)?(fixtures|snapshots)(__)?|goldens?)/` +
		`|(^|/)(spec|e2e)/.*\.(rb|[cm]?[jt]sx?)$|_test\.go$`
	testName = `^(tests?|test_.*|.*[_.-]tests?)\.\w+$|[_.-]spec\.(rb|lua|[cm]?[jt]sx?)$|Tests?\.(java|kt|cs|php|swift|scala)$` +
		`|\.(snap|golden|ambr|bats|expected)$|^expected([_.-].*)?\.(txt|out|json|csv)$`
	settingsName = `^(conftest|noxfile|sitecustomize|usercustomize)\.py$|\.pth$|^\.?(pytest|tox|mypy)\.(ini|toml)$|^\.?ruff\.toml$` +
		`|^\.(coveragerc|flake8|pylintrc|npmrc|rspec|eslintignore|prettierignore|pnpmfile\.cjs)$|^\.(yarn|mocha|eslint|nyc|c8)rc(\.\w+)?$` +
		`|^(jest|vitest|karma|playwright|cypress|ava|eslint)\.(conf|config|setup|workspace|projects)\.[\w.]+$|^setupTests\.\w+$` +
		`|^(bunfig|\.?clippy|nextest)\.toml$|^phpunit\.xml|^\.golangci\.\w+$|^tsconfig(\.\w+)?\.json$|^go\.work$`
	settingsPath = `(^|/)(\.cargo/config(\.toml)?$|__mocks__/|node_modules/\.bin/)`
	// toolName is for a file that a check or its scripts mention. By its name it is not the code under test.
	toolName   = `(?i)(^|[_.-])(tests?|checks?|verify|validate|lint|ci|smoke|assert|expected|env)([_.-]|$)`
	toolFolder = `^\.?(ci|scripts?|tools|hack|github)/`
	testRunner = `\b(pytest|unittest|tox|jest|vitest|mocha|rspec|phpunit|ctest|bats|(go|cargo|make|npm|pnpm|yarn|mix|mvn|dotnet) (run )?test)\b`
	buildName  = `^(CMakeLists\.txt|meson\.build|BUILD(\.bazel)?|Cargo\.toml|.*\.(csproj|rs))$`
)

var compiled sync.Map // from a pattern to its regexp

func matches(pattern, s string) bool {
	re, isKnown := compiled.Load(pattern)
	if !isKnown {
		re, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp).MatchString(s)
}

// isTest reports whether a file is a test, or a test's helper, fixture or snapshot.
func isTest(file string) bool {
	return matches(testFolder, file) || path.Ext(file) != ".go" && matches(testName, path.Base(file))
}

func isSettings(file string) bool {
	return matches(settingsName, path.Base(file)) || matches(settingsPath, file)
}

// sectionOfSettings returns the pattern by which a file that serves the product too shows that it sets up the tests.
func sectionOfSettings(file string) string {
	switch name := path.Base(file); {
	case strings.HasPrefix(name, "vite.config."):
		return `\btest["']?\s*:`
	case name == "pyproject.toml", name == "setup.cfg":
		return `\btool[.:]pytest`
	}
	return ""
}

// isBuildFile reports whether a file may list the tests to build.
func isBuildFile(file string) bool { return matches(buildName, path.Base(file)) }

func isTool(file string) bool { return matches(toolName, path.Base(file)) }

// stem is a file's name up to its last dot.
func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
