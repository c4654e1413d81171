package proc

import (
	"path/filepath"
	"testing"
)

func TestEachCheckoutHasItsOwnBuildFolders(t *testing.T) {
	t.Parallel()
	c := newCheckouts(t)
	for _, name := range buildVariables {
		for _, shared := range []string{"$TOP/shared", "$MAIN/target", "../target"} {
			if got := c.env(name + "=" + shared).Get(name); filepath.Dir(got) != c.Scratch+"/build" {
				t.Errorf("%s=%s became %s", name, shared, got)
			}
		}
	}
	for name, kept := range map[string]string{"CARGO_TARGET_DIR": "out", "MIX_BUILD_ROOT": "$OWN/b", "GOCACHE": "$TOP/go"} {
		if got := c.env(name + "=" + kept).Get(name); got != c.expand(kept) {
			t.Errorf("%s=%s became %s", name, kept, got)
		}
	}
}

func TestTheVirtualenvOfUVIsNotShared(t *testing.T) {
	t.Parallel()
	c := newCheckouts(t)
	c.sh(`mkdir -p "$TOP/v/bin" "$TOP/v/lib/python3.12/site-packages"; touch "$TOP/v/pyvenv.cfg"`)
	env := c.env("UV_PROJECT_ENVIRONMENT=$TOP/v", "PATH=$TOP/v/bin")
	if own := env.Get("UV_PROJECT_ENVIRONMENT"); !isWithin(own, c.Scratch) || env.Get("PATH") != own+"/bin" {
		t.Error(env.Vars)
	}
}

func TestASharedFolderInCargosSettingsIsOverridden(t *testing.T) {
	t.Parallel()
	const target, build = "CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"
	for _, test := range []struct{ file, content, overridden string }{
		{".cargo/config.toml", "[build]\ntarget-dir = 'all'", target},
		{".cargo/config", "\uFEFFbuild.target-dir = '/all'\r\n", target},
		{".cargo/config.toml", "build.build-dir = '{cargo-cache-home}/b'", build},
		{".cargo/config.toml", "build.build-dir = '{workspace-root}/b'", ""},
		{"own/.cargo/config.toml", "build.target-dir = 'out'", ""},
		{"own/.cargo/config.toml", "build.target-dir = '../out'", target},
		{"own/rust/.cargo/config.toml", "build.target-dir = '/all'", target},
		{"own/rust/.cargo/config.toml", "build.target-dir = '../out'", ""},
	} {
		c := newCheckouts(t)
		c.must(replaceFile(filepath.Join(c.top, test.file), test.content, 0o600))
		env := c.env()
		for _, name := range []string{target, build} {
			if got := env.Get(name); (got != "") != (name == test.overridden) {
				t.Errorf("%+v: %s=%s", test, name, got)
			}
		}
	}
}
