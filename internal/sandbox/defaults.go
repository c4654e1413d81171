package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// credentialsInHome are the usual places for credentials, from the home folder.
var credentialsInHome = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".oci", ".kube", ".docker", ".1password", ".password-store", ".terraform.d",
	".netrc", ".git-credentials", ".git-credential-cache", ".cache/git/credential", ".pgpass", ".my.cnf", ".vault-token",
	".pypirc", ".gem/credentials", ".cargo/credentials", ".cargo/credentials.toml", ".Xauthority", ".mozilla",
	".m2/settings.xml", ".gradle/gradle.properties", ".local/share/keyrings", ".bash_history", ".zsh_history",
}

// credentialsInConfig are those from the folder of XDG_CONFIG_HOME, which is usually ~/.config.
var credentialsInConfig = []string{
	"gh", "hub", "glab-cli", "tea", "github-copilot", "git/credentials", "gcloud", "doctl", "op", "rclone", "sops",
	"containers/auth.json", "google-chrome", "chromium",
}

// credentialVariables move some of those places.
var credentialVariables = []string{
	"GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "KUBECONFIG", "GNUPGHOME", "DOCKER_CONFIG", "AWS_SHARED_CREDENTIALS_FILE",
	"CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "NETRC", "XAUTHORITY", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR",
}

// Machine returns the whole file system as read-only, without credentials, sockets and other programs' temporary
// files. The folder tmp takes the place of /tmp.
func Machine(tmp string) Mounts {
	m := Mounts{"/": {readOnly, "/"}}
	m.Hide("/run", "/var/run", os.Getenv("TMPDIR"))
	m.WriteAs("/tmp", tmp)
	if isFolder("/var/tmp") {
		m["/var/tmp"] = mount{access: inMemory}
	}
	// Any of these may be in a folder that is hidden by now.
	home := os.Getenv("HOME")
	for _, needed := range append([]string{home, "/etc/resolv.conf"}, filepath.SplitList(os.Getenv("PATH"))...) {
		m.Reveal(needed)
	}
	for _, name := range credentialsInHome {
		m.Hide(filepath.Join(home, name))
	}
	for _, name := range credentialsInConfig {
		m.Hide(filepath.Join(home, ".config", name), filepath.Join(os.Getenv("XDG_CONFIG_HOME"), name))
	}
	for _, name := range credentialVariables {
		m.Hide(filepath.SplitList(os.Getenv(name))...)
	}
	m.Hide(listeningSockets()...)
	return m
}

// Reveal shows a path as read-only if a folder above it is hidden or replaced.
func (m Mounts) Reveal(path string) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return
	}
	for _, spelling := range []string{resolved, filepath.Clean(path)} {
		if _, hasRule := m[spelling]; !hasRule && !m.Shows(spelling) {
			m.ReadAs(spelling, resolved)
		}
	}
}

// listeningSockets lists the machine's unix sockets that have a path. A read-only mount does not close those.
func listeningSockets() (paths []string) {
	const listening = "00010000"
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		columns, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if path == "" || !strings.Contains(columns, " "+listening+" ") || strings.HasPrefix(path, "proc/") {
			continue
		}
		if info, err := os.Stat("/" + path); err == nil && info.Mode()&fs.ModeSocket != 0 {
			paths = append(paths, "/"+path)
		}
	}
	return paths
}

// System returns only the programs and libraries of the system, and of the given installation prefixes.
func System(prefixes ...string) Mounts {
	m := Mounts{}
	for _, folder := range []string{"/usr", "/etc", "/nix", "/home/linuxbrew"} {
		m.ReadAs(folder, folder)
	}
	for _, prefix := range append(prefixes, "/") {
		for _, name := range []string{"bin", "lib", "lib64", "libexec"} {
			if folder := filepath.Join(prefix, name); !m.Shows(folder) {
				m.ReadAs(folder, folder)
			}
		}
	}
	return m
}

// sessionVariables lead to the user's agents, desktop and daemons.
var sessionVariables = []string{
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS",
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DOCKER_HOST", "CI_JOB_TOKEN", "SYSTEM_ACCESSTOKEN",
}

// CleanEnv returns env without the tokens of forges, and without the variables that lead to the user's session.
func CleanEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		words := strings.Split(strings.ToUpper(name), "_")
		hasAny := func(wanted ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
		}
		namesForge := hasAny("GH", "GITHUB", "GL", "GLAB", "GITLAB", "GITEA", "FORGEJO", "CODEBERG", "BITBUCKET")
		isToken := namesForge && hasAny("TOKEN", "PAT", "PASSWORD", "SECRET", "KEY")
		return isToken || slices.Contains(sessionVariables, name)
	})
}
