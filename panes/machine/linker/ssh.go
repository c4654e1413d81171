package linker

import (
	"context"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
)

// mostJumps ends a loop of jump hosts in the user's configuration. ssh then reports it.
const mostJumps = 4

// sshTransports returns the ways to a host, the better first. The first uses the user's ControlMaster if there is one, since
// a new login may need a hardware key. A master whose connection is dead hangs its clients, so the second goes round it.
func sshTransports(ctx context.Context, host string) []machine.Transport {
	route := findRoute(ctx, []string{"--", host}, nil, mostJumps)
	transport := func(usesMaster bool) machine.Transport {
		rest := slices.Concat(route.options(usesMaster), route.destination)
		return machine.Transport{Plain: append([]string{"ssh", "-T"}, rest...), OnTerminal: append([]string{"ssh", "-t"}, rest...)}
	}
	if route.mayHaveMaster() {
		return []machine.Transport{transport(true), transport(false)}
	}
	return []machine.Transport{transport(true)}
}

// A route is what the user's configuration says of the way to a host.
type route struct {
	destination []string // the last arguments of ssh
	controlPath string
	jump        *route
	proxyArgs   string // of a ProxyCommand that is itself ssh
}

// findRoute asks ssh. jumps, unless it is empty, replaces the host's own ProxyJump.
func findRoute(ctx context.Context, destination, jumps []string, jumpsLeft int) *route {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	query := exec.CommandContext(ctx, "ssh", append([]string{"-G"}, destination...)...)
	query.WaitDelay = 100 * time.Millisecond
	printed, _ := query.Output() // the login will say what is wrong
	config := map[string]string{}
	for line := range strings.Lines(string(printed)) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), " "); value != "none" {
			config[key] = value
		}
	}
	r := &route{destination: destination, controlPath: config["controlpath"]}
	if len(jumps) == 0 && config["proxyjump"] != "" {
		jumps = strings.Split(config["proxyjump"], ",")
	}
	if last := len(jumps) - 1; last > 0 || (last == 0 && jumpsLeft > 0) {
		r.jump = findRoute(ctx, jumpDestination(jumps[last]), jumps[:last], jumpsLeft-1)
	} else if args, isSSH := strings.CutPrefix(config["proxycommand"], "ssh "); isSSH {
		r.proxyArgs = args
	}
	return r
}

// jumpDestination turns [USER@]HOST[:PORT] into arguments.
func jumpDestination(jump string) (args []string) {
	jump = strings.TrimPrefix(jump, "ssh://")
	if at := strings.LastIndex(jump, "@"); at >= 0 {
		args, jump = []string{"-l", jump[:at]}, jump[at+1:]
	}
	if host, port, err := net.SplitHostPort(jump); err == nil {
		args, jump = append(args, "-p", port), host
	}
	return append(args, "--", strings.Trim(jump, "[]"))
}

func (r *route) mayHaveMaster() bool {
	if r.jump != nil && r.jump.mayHaveMaster() {
		return true
	}
	_, err := os.Stat(r.controlPath)
	// An older ssh prints the path with its tokens. A proxy's host is not known, but probably has the same settings.
	isUnknown := strings.Contains(r.controlPath, "%") || (r.proxyArgs != "" && r.controlPath != "")
	return err == nil || isUnknown
}

// options make ssh never prompt, forward no login or port, and never become a master: the user's sessions would end with it.
func (r *route) options(usesMaster bool) []string {
	var args []string
	for _, option := range []string{
		"BatchMode=yes", "ConnectTimeout=8", "ServerAliveInterval=5", "ServerAliveCountMax=3", "ControlMaster=no",
		"ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "RemoteCommand=none",
	} {
		args = append(args, "-o", option)
	}
	if !usesMaster {
		args = append(args, "-o", "ControlPath=none")
	}
	// ssh gives no options to the ssh that it starts for a jump, so that command is spelled out.
	var proxy string
	switch {
	case r.jump != nil:
		options := strings.ReplaceAll(text.QuoteForAnyShell(r.jump.options(usesMaster)...), "%", "%%")
		proxy = options + " -W '[%h]:%p' " + text.QuoteForAnyShell(r.jump.destination...)
	case r.proxyArgs != "":
		proxy = text.QuoteForAnyShell(args...) + " " + r.proxyArgs
	default:
		return args
	}
	if usesMaster && r.controlPath != "" {
		args = append(args, "-S", r.controlPath) // the user's path may depend on the ProxyJump that is replaced
	}
	return append(args, "-o", "ProxyCommand=ssh "+proxy)
}
