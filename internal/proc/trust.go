package proc

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// mise and direnv trust a file by its path, so they refuse each new checkout. A checkout inherits the main one's trust
// in each file that is the same in both. That trust is only in its environment, so none is left behind.

const miseTrust = "MISE_TRUSTED_CONFIG_PATHS"

// miseFile matches the path of one of mise's settings files. Its first group is the folder that the file applies to.
const miseFile = `^(|.*?/)((\.config/)?\.?mise(\.[^/]+)?\.toml|(\.config/|\.)?mise/(conf\.d/)?[^/]+\.toml|\.tool-versions)$`

// mayNeedTrust is a quick test for the files that inheritTrust looks at.
func mayNeedTrust(rel string) bool {
	name := filepath.Base(rel)
	isMise := name == ".tool-versions" || strings.HasSuffix(name, ".toml") && strings.Contains(rel, "mise")
	return (isMise || name == ".envrc") && !strings.Contains(rel, "node_modules/")
}

// inheritTrust returns the variables with which mise and direnv accept the checkout's unchanged files.
func (r *redirector) inheritTrust(ctx context.Context, env Env) (vars []string) {
	var forMise, forDirenv []string
	for _, rel := range r.needTrust {
		own, original := filepath.Join(r.Dir, rel), filepath.Join(r.Main, rel)
		if content := readRegular(own); r.Main == "" || content == "" || content != readRegular(original) {
			continue
		}
		if filepath.Base(rel) == ".envrc" {
			if direnvAllows(ctx, env, original) {
				forDirenv = append(forDirenv, own, resolve(filepath.Dir(own))+"/.envrc")
			}
		} else if match := regexp.MustCompile(miseFile).FindStringSubmatch(rel); match != nil {
			// A colon would split the path, and its first half would trust a whole folder.
			if own = resolve(own); !strings.Contains(own, ":") && miseTrusts(ctx, env, filepath.Join(r.Main, match[1]), original) {
				forMise = append(forMise, own)
			}
		}
	}
	if len(forMise) > 0 {
		var usersOwn []string // the variable replaces the setting
		_ = json.Unmarshal([]byte(ask(ctx, env, "/", "mise", "settings", "get", "trusted_config_paths")), &usersOwn)
		vars = append(vars, miseTrust+"="+strings.Join(append(usersOwn, forMise...), ":"))
	}
	if len(forDirenv) > 0 {
		vars = append(vars, "DIRENV_CONFIG="+r.direnvConfig(env, forDirenv))
	}
	return vars
}

// ask returns what a program prints in dir, or "" if it fails or is not installed.
func ask(ctx context.Context, env Env, dir string, argv ...string) string {
	// The PATH may start in the checkout, where a worker could have put a program of this name.
	checkout := env.Dir
	folders := slices.DeleteFunc(filepath.SplitList(env.Get("PATH")), func(f string) bool { return isWithin(f, checkout) })
	env.Vars = append(slices.Clone(env.Vars), "PWD="+dir, "PATH="+strings.Join(folders, ":"))
	program := env.lookPath(argv[0])
	if program == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env.Vars, time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return string(out)
}

// miseTrusts reports whether mise trusts a file that applies to dir. It names the folder, or in paranoid mode the file.
func miseTrusts(ctx context.Context, env Env, dir, file string) bool {
	for line := range strings.Lines(ask(ctx, env, dir, "mise", "trust", "--show")) {
		path, trusted := strings.CutSuffix(line, ": trusted\n")
		if rest, ok := strings.CutPrefix(path, "~"); ok {
			path = env.Get("HOME") + rest
		}
		if trusted && (sameFile(path, dir) || sameFile(path, file)) {
			return true
		}
	}
	return false
}

func direnvAllows(ctx context.Context, env Env, file string) bool {
	status := ask(ctx, env, filepath.Dir(file), "direnv", "status")
	// Since version 2.33, direnv prints a number.
	return strings.Contains(status, "\nFound RC allowed true\n") || strings.Contains(status, "\nFound RC allowed 0\n")
}

// direnvConfig makes a folder with the user's settings for direnv, in which the given files are allowed too.
func (r *redirector) direnvConfig(env Env, allowed []string) string {
	configs := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Get("HOME"), ".config"))
	users, own := cmp.Or(env.Get("DIRENV_CONFIG"), filepath.Join(configs, "direnv")), filepath.Join(r.Scratch, "direnv")

	config := map[string]any{} // direnv has parsed it already
	_ = toml.Unmarshal([]byte(cmp.Or(readRegular(users+"/direnv.toml"), readRegular(users+"/config.toml"))), &config)
	whitelist, ok := config["whitelist"].(map[string]any)
	if !ok {
		whitelist = map[string]any{}
	}
	exact, _ := whitelist["exact"].([]any)
	for _, file := range allowed {
		exact = append(exact, file)
	}
	whitelist["exact"], config["whitelist"] = exact, whitelist
	data, err := toml.Marshal(config)
	r.note(err)
	r.note(replaceFile(own+"/direnv.toml", string(data), 0o600))
	for _, path := range matching(users, "direnvrc", "lib") {
		_ = os.Symlink(path, filepath.Join(own, filepath.Base(path))) // an earlier command may have made it
	}
	return own
}
