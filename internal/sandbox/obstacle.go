package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavedeck/wavedeck/internal/text"
	"golang.org/x/sys/unix"
)

var (
	saysMissing  = text.Pattern(`(?i)no such file|not found|ENOENT|does(n't| not) exist|(cannot|can't|could not|couldn't|unable to|failed to) (open|find|read|load|stat|access|cd)|permission denied`)
	saysNoFile   = text.Pattern(`(?i)no such file|ENOENT`)
	saysReadOnly = text.Pattern(`(?i)read-only file system|EROFS`)
	saysUnset    = text.Pattern(`(?i)not (set|defined|found|present|provided)|unset|unbound|undefined|missing|required|must be|empty|KeyError|failed to replace`)
	saysRefused  = text.Pattern(`(?i)connection refused|ECONNREFUSED|(failed to|couldn't|could not|can't|cannot) connect`)
	localPort    = text.Pattern(`(?:localhost|127\.0\.0\.1|::1\]?)(?::|\W+port\W+)(\d+)`)
	usedVariable = text.Pattern(`\$\{?(\w+)`)
	isAside      = text.Pattern(`(?i)\b(skip|warn)`)
	absolutePath = text.Pattern("['\"‘`](/[^'\"’`]+)|(?:^|[\\s=(])(/[^\\s:'\",;)]+)")
	variableName = text.Pattern(`\w+`)
)

// Obstacle looks in the output of a command that failed for a file, a variable or a local server that it would have had
// outside. It returns that in words, with the setting that would allow it, or "". env is the environment outside.
func (p Policy) Obstacle(command, output string, env []string) string {
	_, withheld := CleanEnv(env, p.Env)
	for _, match := range usedVariable().FindAllStringSubmatch(command, -1) {
		if strings.TrimSpace(output) == "" && slices.Contains(withheld, match[1]) { // as in: test -n "$TOKEN"
			return obstacle("withholds the variable "+match[1], "env", match[1])
		}
	}
	for line := range strings.Lines(output) {
		if isAside().MatchString(line) {
			continue
		}
		for _, match := range absolutePath().FindAllStringSubmatch(line, -1) {
			path := filepath.Clean(strings.TrimRight(match[1]+match[2], "."))
			switch {
			case saysReadOnly().MatchString(line) && p.Mounts.refusesWrite(path):
				return obstacle("does not let it write "+path, "write", path)
			case filepath.Dir(path) == "/" && !saysNoFile().MatchString(line): // such as the page /media
			case saysMissing().MatchString(line) && p.Mounts.withholds(path):
				return obstacle("does not show "+path, "read", path)
			}
		}
		for _, match := range localPort().FindAllStringSubmatch(line, -1) {
			if server := (Address{"localhost", match[1]}); saysRefused().MatchString(line) && p.Network.withholds(server) {
				return obstacle("does not reach your server on "+server.String(), "network", server.String())
			}
		}
		for _, name := range variableName().FindAllString(line, -1) {
			if slices.Contains(withheld, name) && saysUnset().MatchString(line) {
				return obstacle("withholds the variable "+name, "env", name)
			}
		}
	}
	return ""
}

func obstacle(what, key, value string) string {
	return fmt.Sprintf("the sandbox %s; if the work may have that, put %s = [%q] under [sandbox] in your own settings", what, key, value)
}

// withholds reports whether a path exists outside, and not inside.
func (m Mounts) withholds(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || Within(resolved, "/proc") || Within(resolved, "/dev") || m.leadsTo(resolved) {
		return false
	}
	at, rule := m.ruleFor(resolved)
	if rule.access == hidden {
		return true
	}
	_, err = os.Lstat(filepath.Join(rule.source, strings.TrimPrefix(resolved, at)))
	return err != nil && !m.Shows(resolved)
}

// leadsTo reports whether a folder is there because something under it is.
func (m Mounts) leadsTo(folder string) bool {
	for path := range m {
		if path != folder && Within(path, folder) {
			return true
		}
	}
	return false
}

// refusesWrite reports whether a path could be written or made outside, and not inside.
func (m Mounts) refusesWrite(path string) bool {
	for !exists(path) {
		path = filepath.Dir(path)
	}
	path, _ = filepath.EvalSymlinks(path)
	_, rule := m.ruleFor(path)
	return (rule.access == hidden || rule.access == readOnly) && unix.Access(path, unix.W_OK) == nil
}

// withholds reports whether a server listens on a port of the machine, and the sandbox has no way to it.
func (n *Network) withholds(server Address) bool {
	if n.isShared() || Allows(n.allowed(), server) || slices.Contains(n.OwnPorts, server.portNumber()) {
		return false
	}
	table, err := openSocketTable()
	if err != nil {
		return false
	}
	defer table.Close()
	return slices.Contains(listeningPorts(table), server.portNumber())
}
