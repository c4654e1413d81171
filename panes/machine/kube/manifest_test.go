package kube

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavedeck/wavedeck/internal/settings"
)

func TestTheTemplateChoosesUserLimitsAndEviction(t *testing.T) {
	const nonRoot, user, kept = `"runAsNonRoot":true`, `"runAsUser":1000`, `"karpenter.sh/do-not-disrupt":"true"`
	for template, want := range map[string]struct{ has, lacks []string }{
		"{}":                        {has: []string{nonRoot, user, kept, `"fsGroupChangePolicy":"OnRootMismatch"`, `"requests"`}},
		"spec: {securityContext: }": {has: []string{nonRoot, user}},

		"spec: {securityContext: {runAsUser: 0}}":                     {[]string{`"runAsUser":0`}, []string{nonRoot}},
		"spec: {containers: [{securityContext: {runAsUser: 0}}]}":     {[]string{`"runAsUser":0`}, []string{nonRoot}},
		"spec: {initContainers: [{securityContext: {runAsUser: 0}}]}": {[]string{user}, []string{nonRoot}},
		"spec: {securityContext: {runAsUser: null, fsGroup: null}}":   {[]string{nonRoot}, []string{`"runAsUser"`, `"fsGroup"`}},
		"spec: {containers: [{resources: {limits: {memory: 1Mi}}}]}":  {[]string{`"limits"`}, []string{`"requests"`}},
		"metadata: {annotations: {karpenter.sh/do-not-disrupt: ~}}":   {lacks: []string{"karpenter"}},
	} {
		path := filepath.Join(t.TempDir(), "pod.yaml")
		if err := os.WriteFile(path, []byte(template), 0o600); err != nil {
			t.Fatal(err)
		}
		pod, err := Pod{machine: settings.Machine{Image: "i", Pod: path}}.podManifest()
		if err != nil {
			t.Fatalf("%s: %v", template, err)
		}
		encoded, _ := json.Marshal(pod)
		for _, field := range want.has {
			if !strings.Contains(string(encoded), field) {
				t.Errorf("%s: no %s in %s", template, field, encoded)
			}
		}
		for _, field := range want.lacks {
			if strings.Contains(string(encoded), field) {
				t.Errorf("%s: %s in %s", template, field, encoded)
			}
		}
	}
}
