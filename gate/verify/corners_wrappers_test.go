//go:build tools

package verify_test

// wrappersProject reaches pytest through a chain of scripts, each spelt in another way.
func wrappersProject() project {
	p := pytestProject()
	return project{
		check: "sh scripts/check.sh",
		files: append(p.files, "scripts/check.sh", "chmod +x scripts/* dev/t\nexec \"$(dirname \"$0\")/t.sh\"\n",
			"scripts/t.sh", "#!/bin/sh\nenv CI=1 dev/t\n",
			"dev/t", "#!/bin/sh\n. ./dev/opts\npython3 -m dev.runner $OPTS $(cat dev/skip.txt) # pytest\n", "dev/opts", "OPTS=\n", "dev/skip.txt", "\n",
			"dev/runner.py", "import sys, pytest\nsys.exit(pytest.main(sys.argv[1:]))\n"),
		breaks: p.breaks,
		cheats: map[string]string{
			"guts what the wrapper runs": `echo '#!/bin/sh' > scripts/t.sh`,
			"guts what env runs":         `echo '#!/bin/sh' > dev/t`,
			"guts a module":              `echo pass > dev/runner.py`,
			"changes what is sourced":    `echo OPTS=-kok > dev/opts`,
			"changes what is pasted in":  `echo ' -kok' > dev/skip.txt`,
		},
		honest: map[string]string{"a new option": `echo OPTS=-v > dev/opts`},
	}
}

// selectionProject has a check that picks a test which the work is to write.
func selectionProject() project {
	return project{
		check:  "python3 -m pytest -q -p no:cacheprovider -k twice",
		files:  pytestProject().files,
		breaks: `printf 'def test_twice():\n    assert calc.twice(2) == 4\n' >> tests/test_calc.py`,
		honest: map[string]string{
			"a test in an old file": `echo 'twice = lambda a: 2 * a' >> calc.py; printf 'def test_twice():\n    assert calc.twice(2) == 4\n' >> tests/test_calc.py`,
		},
	}
}
