package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMachinesAreRead(t *testing.T) {
	var s Settings
	doc := "[machines.Big]\nssh = 'me@big'\nslots = 8\n[machines.k]\nkubernetes = 'a context'\npod = 'pod.yaml'\n[machines.local]\nslots = 2\n"
	if err := s.Merge("/config/config.toml", doc); err != nil {
		t.Fatal(err)
	}
	big, cluster := s.Machines["big"], s.Machines["k"]
	if big.SSH != "me@big" || big.Slots != 8 || !cluster.IsCluster() || cluster.Pod != "/config/pod.yaml" || s.Machines["local"].Slots != 2 {
		t.Errorf("got %+v", s.Machines)
	}
}

func TestAMachineThatCannotWorkIsRefusedWithItsLine(t *testing.T) {
	for doc, want := range map[string]string{
		"[machines.a]\nslots = 1":                   `:2: machine "a" needs either ssh or kubernetes`,
		"[machines.a]\nssh = 'a'\nkubernetes = 'a'": "needs either",
		"[machines.a]\nkubernetes = 'a'":            "needs an image or a pod",
		"[machines.a]\nssh = 'a'\nimage = 'a'":      "takes only slots and binary",
		"[machines.a]\nssh = '-oProxyCommand=x'":    "options go in ~/.ssh/config",
		"[machines.a]\nssh = 'host -p 22'":          "options go in ~/.ssh/config",
		"[machines.a]\nssh = 'a'\nslots = 0":        ":3: machines.a.slots: takes a number from 1",
		"[machines.a]\nshh = 'a'":                   `"ssh"`,
		"[machines.any]\nssh = 'a'":                 `is not "any"`,
		"[machines.local]\nssh = 'a'":               "has only slots",
		"[machines.'../a']\nssh = 'a'":              "a machine's name",
	} {
		if err := new(Settings).Merge("config.toml", doc); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", doc, err, want)
		}
	}
}

func TestSentPathsFollowTheHomeAndTheCheckout(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("HOME", "/here")
	var s Settings
	if err := s.Merge("config.toml", "on-event = 'say'\n[sandbox]\nhide = ['~/keys', '/here/repo/secret', '/etc/x']\nnetwork = []"); err != nil {
		t.Fatal(err)
	}
	sent, mirror := s.ToSend("/here/repo"), t.TempDir()
	t.Setenv("HOME", "/there")
	if err := os.Mkdir(filepath.Join(mirror, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := sent.Save(mirror); err != nil {
		t.Fatal(err)
	}
	there, err := Load(mirror)
	limits := there.Sandbox.User
	if err != nil || !slices.Equal(limits.Hide, []string{"/there/keys", mirror + "/secret", "/etc/x"}) || limits.Network == nil || there.OnEvent != "" {
		t.Errorf("got %+v, %v", there, err)
	}
}
