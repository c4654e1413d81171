package e2e_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// addSSHConfig puts lines at the top of the rig's ssh config.
func (f fleet) addSSHConfig(lines string) {
	path := f.homes + "/ssh_config"
	f.must(os.WriteFile(path, []byte(lines+f.read(path)), 0o600))
}

func (f fleet) shareSSH(more string) {
	f.addSSHConfig("ControlMaster auto\nControlPath " + f.homes + "/master-%n\n" + more)
}

// openMaster logs in as the user would, and stays until the test ends.
func (f fleet) openMaster(host string) {
	ssh := exec.Command("ssh", host, "echo in; exec sleep 3600")
	out, err := ssh.StdoutPipe()
	f.must(err)
	f.must(ssh.Start())
	f.T.Cleanup(func() { _, _ = ssh.Process.Kill(), ssh.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	f.must(err)
}

func TestMachinesLeaveSSHWithNoMaster(t *testing.T) {
	withRealHosts(t, func(f fleet) {
		// Each jump is from alpha to its own sshd.
		address := f.connectionTo("alpha")[2]
		f.shareSSH("Host hop near far proxied\nHostName " + address + "\nHost far\nProxyJump dev@hop:2222,near\nHost hop\nProxyJump alpha\n" +
			"Host proxied\nProxyCommand ssh -W %h:%p alpha\n")
		f.editSettings("ssh = 'alpha'", "ssh = 'far'\n[machines.proxied]\nssh = 'proxied'")
		for _, machine := range []string{"alpha", "beta", "proxied"} {
			f.agentOn(machine, machine, "RUN: "+blocked)
			equal(f.world, "the masters", strings.Join(f.foundOn("", "master-*"), " "), "")
		}
	})
}

func TestMachinesLeaveSSHToALiveMaster(t *testing.T) {
	withRealHosts(t, func(f fleet) {
		f.shareSSH("")
		f.openMaster("alpha")
		f.writeOn("alpha", ".sshd/authorized", "") // as with a hardware key, no new login works
		// The first login is slow enough for a new one to be tried, and refused.
		f.writeOn("alpha", ".bashrc", "! mkdir ~/was-slow 2>/dev/null || sleep 5\n")
		f.agentOn("a", "alpha", "RUN: "+blocked)
		f.contains(f.Expect(exitOK, "exec", "a", "--", "hostname").Stdout, "alpha")
	})
}

func TestMachinesLeaveSSHWhoseMasterIsDead(t *testing.T) {
	withRealHosts(t, func(f fleet) {
		f.shareSSH("")
		f.openMaster("alpha")
		f.do("ip", "rule", "add", "ipproto", "tcp", "sport", f.connectionTo("alpha")[1], "blackhole")
		f.agentOn("a", "alpha", "RUN: "+blocked)
		f.contains(f.Expect(exitOK, "exec", "a", "--", "hostname").Stdout, "alpha")
		f.contains(f.do("ssh", "-O", "check", "alpha"), "Master running")
	})
}

// connectionTo returns the client's address and port, and then the host's.
func (f fleet) connectionTo(host string) []string {
	words := strings.Fields(f.do("ssh", host, "echo $SSH_CONNECTION"))
	return words[len(words)-4:] // after any greeting
}
