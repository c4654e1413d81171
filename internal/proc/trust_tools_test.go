//go:build tools

package proc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestToolsInheritTrustInUnchangedFiles(t *testing.T) {
	t.Parallel()
	const mise = "[env]\nWORD = 'loaded'\n[tasks.say]\nrun = 'printenv WORD'\n"
	for name, test := range map[string]struct{ file, content, trust, use string }{
		"mise":            {"mise.toml", mise, "mise trust", "mise exec -- printenv WORD"},
		"mise task":       {".config/mise/config.toml", mise, "mise trust", "mise run say"},
		"mise subfolder":  {"src/.mise.toml", mise, "cd src; mise trust", "cd src; mise exec -- printenv WORD"},
		"mise by setting": {"mise.toml", mise, `mise settings add trusted_config_paths "$PWD"`, "mise exec -- printenv WORD"},
		"direnv":          {".envrc", "users_function\n", "direnv allow", "direnv exec . printenv WORD"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckouts(t)
			home := c.top + "/home"
			vars := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "MISE_OFFLINE=1"}
			c.must(replaceFile(home+"/.config/direnv/direnvrc", "users_function() { export WORD=loaded; }", 0o600))
			for _, dir := range []string{c.Main, c.Dir} {
				c.must(replaceFile(filepath.Join(dir, test.file), test.content, 0o600))
			}
			expect := func(when string, env Env, want bool) {
				t.Helper()
				out, err := env.Command([]string{"sh", "-c", test.use}).CombinedOutput()
				if loaded := err == nil && strings.Contains(string(out), "loaded"); loaded != want {
					t.Errorf("%s: %v\n%s", when, err, out)
				}
			}
			expect("the main checkout is not trusted", c.env(vars...), false)
			c.run(Env{Dir: c.Main, Vars: vars}, "sh", "-ec", test.trust)
			expect("it is trusted", c.env(vars...), true)
			expect("outside wavedeck", Env{Dir: c.Dir, Vars: vars}, false)
			c.must(replaceFile(filepath.Join(c.Dir, test.file), test.content+"# changed\n", 0o600))
			expect("the file has changed", c.env(vars...), false)
			expect("a variable trusts the main checkout", c.env(append(vars, miseTrust+"=$MAIN")...), false)
		})
	}
}

func TestToolsKeepTheUsersOwnTrustedPaths(t *testing.T) {
	t.Parallel()
	c := newCheckouts(t)
	for _, dir := range []string{c.Main, c.Dir} {
		c.must(replaceFile(dir+"/mise.toml", "env.A = '1'", 0o600))
	}
	c.must(replaceFile(c.top+"/.config/mise/config.toml", c.expand("settings.trusted_config_paths = ['$MAIN']"), 0o600))
	got := c.env("PATH="+os.Getenv("PATH"), "MISE_OFFLINE=1").Get(miseTrust)
	if want := c.expand("$MAIN:$OWN/mise.toml"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
