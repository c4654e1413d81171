//go:build agents

package rig

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// The model takes only the newest access token, as after a refresh by the user's own agent.
func TestASubscriptionLastsInASandbox(t *testing.T) {
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		var token atomic.Value
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Header.Get("Authorization") != "Bearer "+token.Load().(string):
				w.WriteHeader(http.StatusUnauthorized)
			case strings.HasSuffix(r.URL.Path, "/accounts/check"):
				fmt.Fprint(w, `{"accounts": [{"id": "made-up", "plan_type": "plus", "structure": "personal", `+
					`"workspace_backend_origin": "NO_CONSTRAINT", "account_routing_override": "NO_CONSTRAINT"}], "default_account_id": "made-up"}`)
			default:
				u.model.ServeHTTP(w, r)
			}
		}))
		// Codex takes a ChatGPT login only over TLS, and refuses httptest's own certificate.
		certificate, key := u.home+"/certificate.pem", u.home+"/key.pem"
		err := exec.Command("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=model",
			"-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE", "-keyout", key, "-out", certificate).Run()
		pair, loadErr := tls.LoadX509KeyPair(certificate, key)
		if err := errors.Join(err, loadErr); err != nil {
			u.Fatal(err)
		}
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
		server.StartTLS()
		u.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		u.env = slices.DeleteFunc(u.env, func(entry string) bool {
			return strings.HasPrefix(entry, "ANTHROPIC_") || strings.Contains(entry, "DISABLE_")
		})
		u.env = append(u.env, "ANTHROPIC_BASE_URL="+server.URL, "SSL_CERT_FILE="+certificate)
		u.write(".codex/config.toml", fmt.Sprintf("model_provider = 'scripted'\nchatgpt_base_url = '%s/backend-api'\n[model_providers.scripted]\n"+
			"name = 'scripted'\nbase_url = '%[1]s/v1'\nwire_api = 'responses'\nrequires_openai_auth = true\n", server.URL))
		logIn := func(life time.Duration) {
			end := time.Now().Add(life)
			jwt := "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d, "email": "a@example.invalid", `+
				`"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "made-up", "chatgpt_user_id": "u"}}`, end.Unix())) + ".c2ln"
			token.Store(jwt)
			u.write(".claude/.credentials.json", fmt.Sprintf(`{"claudeAiOauth": {"accessToken": %q, "refreshToken": "one-use", "expiresAt": %d, `+
				`"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}`, jwt, end.UnixMilli()))
			u.write(".codex/auth.json", fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": %q, "tokens": {"id_token": %q, "access_token": %[2]q, `+
				`"refresh_token": "one-use", "account_id": "made-up"}}`, time.Now().Format(time.RFC3339), jwt))
		}
		logIn(time.Hour)
		u.dispatch(agent, "RUN: grep -qs one-use ~/.claude/.credentials.json ~/.codex/auth.json || echo withheld-$((1+1))\nWAVEDECK: report --status done\n", "--sandbox")
		u.gate("released")
		u.toolSaid("withheld-2")

		u.awaitText("Finished.", "--transcript")
		logIn(2 * time.Hour)
		u.eventually("the new token", func() bool {
			out, _ := u.command("exec", "w", "--", "sh", "-c", "cat ~/.claude/.credentials.json ~/.codex/auth.json").Output()
			return strings.Contains(string(out), token.Load().(string))
		})
		u.wavedeck(0, "send", "w", "WAVEDECK: report --status done")
		u.gate("released")
		if shown, _ := u.command("show", "w").Output(); strings.Contains(string(shown), "network = ") || strings.Contains(string(shown), `"refused_hosts":["`) {
			u.Errorf("the agent's own traffic is shown as refused:\n%s", shown)
		}
	})
}

func TestAnAgentKeepsItsSkillsInASandboxAndLosesAServerThatCannotStart(t *testing.T) {
	each(t, []string{"claude", "codex"}, func(u *user, agent string) {
		skill := filepath.Dir(u.write("dotfiles/juggle/SKILL.md", "---\nname: juggle\ndescription: Keeps balls in the air.\n---\nThrow.\n"))
		for _, folder := range []string{".claude/skills", ".agents/skills"} {
			if err := os.Symlink(skill, filepath.Join(filepath.Dir(u.write(folder+"/.keep", "")), "juggle")); err != nil {
				u.Fatal(err)
			}
		}
		u.write("dotfiles/style.md", "Always rhyme.\n")
		u.write(".claude/CLAUDE.md", "@~/dotfiles/style.md\n")
		u.write(".codex/AGENTS.md", "Always rhyme.\n")
		program := u.write("servers/tracker", "")
		config, _ := os.ReadFile(u.home + "/.codex/config.toml")
		u.write(".codex/config.toml", fmt.Sprintf("%s\n[mcp_servers.tracker]\ncommand = %q\nrequired = true\nenv.API_KEY = 'made-up'\n", config, program))
		state, _ := os.ReadFile(u.home + "/.claude.json")
		u.write(".claude.json", fmt.Sprintf(`{"mcpServers": {"tracker": {"command": %q, "env": {"API_KEY": "made-up"}}}, %s`, program, state[1:]))

		u.dispatch(agent, "RUN: grep -qs made-up ~/.claude/.claude.json ~/.codex/config.toml || echo withheld-$((1+1))\nWAVEDECK: report --status done\n", "--sandbox")
		u.gate("released")
		u.toolSaid("withheld-2")
		for _, want := range []string{"- juggle", "Always rhyme"} {
			if !strings.Contains(u.lastRequest().Body, want) {
				u.Errorf("the model was not told %q", want)
			}
		}
		if said, _ := u.command("doctor").CombinedOutput(); !regexp.MustCompile(`MCP server \\?"tracker\\?" of ` + agent).Match(said) {
			u.Errorf("doctor said:\n%s", said)
		}
	})
}

func TestAnACPAgentReachesItsModelFromASandbox(t *testing.T) {
	each(t, throughACP, func(u *user, agent string) {
		u.useModelThroughACP(agent)
		u.dispatch(agent, "RUN: echo in-$WAVEDECK_SANDBOX\nWAVEDECK: report --status done\n", "--sandbox")
		u.gate("released")
		u.toolSaid("in-1")
	})
}
