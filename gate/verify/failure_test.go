package verify

import "testing"

func TestARefusedHostIsBlamedOnlyIfTheOutputSpeaksOfIt(t *testing.T) {
	for output, want := range map[string]bool{
		"npm error 403 403 Forbidden - GET https://github.com/a/b": true,
		"cannot reach github.com":                                  true,
		"curl: (56) CONNECT tunnel failed, response 403":           true,
		"FAIL\tgithub.com/a/b\t0.1s":                               false,
		"want 200 OK, got 403 Forbidden":                           false,
	} {
		f := failure{output: output}
		if f.noteRefused([]string{"github.com:443", "portless.test", "\xff:80"}); f.BlamesSandbox != want {
			t.Errorf("%q: blamed is %t", output, f.BlamesSandbox)
		}
	}
}
