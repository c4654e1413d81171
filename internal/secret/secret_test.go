package secret

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
)

const key = "FAKE-0123456789abcdefghij"

func utf16(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" }

func TestASecretIsKnownHoweverItsFileWasSaved(t *testing.T) {
	for _, content := range []string{
		"API_KEY=" + key, "\ufeffAPI_KEY=" + key + "\r\n", "export GH_TOKEN='" + key + "' # mine\n", utf16("API_KEY=" + key + "\r\n"),
		"A=it's\nB=\"\nDB_PASSWORD = \"" + key + "\"\n", "# OLD_SECRET=" + key, `{"port":1,"auth":{"apiKey":"` + key + `"}}`,
		"db:\n  password: " + key + "\n", "//registry.test/:_authToken=" + key, "URL=postgres://app:" + key + "@db/x",
		"CONNECTION=Server=db;Password=" + key + ";", "Authorization: Bearer " + key, "SECRET_KEY_BASE=" + key,
		"SLACK_WEBHOOK_URL=https://chat.test/services/T000/B000/" + key, "SENTRY_DSN=https://" + key + "@errors.test/1",
		"ALERTS=https://chat.test/api/webhooks/123456789012345678/" + key, "SESSION_KEY=" + key,
	} {
		if got := InFile(".env", content).Mask("a " + key + " b"); got != "a *** b" {
			t.Errorf("with %q, the text is %q", content, got)
		}
	}
	for name, content := range map[string]string{"config/master.key": key + "\n", ".netrc": "machine a login b password " + key} {
		if len(InFile(name, content).Find(key)) == 0 {
			t.Errorf("the key in %s is not known", name)
		}
	}
}

func TestOrdinaryValuesAreNoSecrets(t *testing.T) {
	for _, entry := range []string{
		"PWD=/home/me/project", "OLDPWD=/home/me/project", "PATH=/usr/local/bin:/usr/bin", "SSH_AUTH_SOCK=/tmp/ssh-abc/agent.1",
		"TLS_KEY_FILE=certs/server-key", "GOOGLE_APPLICATION_CREDENTIALS=/home/me/account.json", "SSH_KEY=~/.ssh/id_ed25519",
		"API_KEY=your-api-key-here", "JWT_SECRET=change-me-in-production", "TOKEN=<paste the token>", "TOKEN=${GITHUB_TOKEN}",
		"SECRET_KEY=super-secret-dev-key", "API_KEY=xxxxxxxxxxxxxxxx", "API_KEY=short", "API_KEY=", "PUBLIC_KEY=" + key,
		"NEXT_PUBLIC_MAPS_KEY=" + key, "DEPLOY_KEY=ssh-ed25519 AAAAC3NzaC1lZDI1NTE5", "GIT_AUTHOR_NAME=Somebody Long-Named",
		"TOKEN_URL=https://login.test/oauth/token", "KEYBOARD_LAYOUT=us-international", "GPG_KEY=A035C8C19219BA821ECEA86B64E628F8",
		"DATABASE_URL=postgres://postgres:postgres@localhost/app", "URL=mysql://root:password@db", "URL=http://localhost:3000/@me",
		"URL=postgres://app:${PASSWORD}@db", "GIT_CONFIG_KEY_0=credential.helper", "API_KEY=op://vault/item/credential",
		"SESSION_KEY=shop_session_cookie", "STORAGE_KEY=shop.cart.v2", "WEBHOOK_URL=https://shop.test/api/stripe-payment-events",
		"DOCS=https://docs.test/d/" + key, "REPO=ssh://deployment-service-user@git.test/a", "NEXT_PUBLIC_DSN=https://" + key + "@errors.test/1",
	} {
		if s := InEnvironment([]string{entry}).With(InFile(".env", entry)); len(s) > 0 {
			t.Errorf("%s counts as the secret %s", entry, s[0].Name)
		}
	}
}

func TestWordsAreSecretUnderAPasswordsNameAndURLsInTheEnvironment(t *testing.T) {
	for entry, value := range map[string]string{
		"DB_PASSWORD=correct-horse-battery": "correct-horse-battery", "SLACK_WEBHOOK_URL=https://chat.test/T0/B0/" + key: key,
	} {
		if len(InEnvironment([]string{entry}).Find(value)) == 0 {
			t.Errorf("%s is not known", entry)
		}
	}
}

func TestMasking(t *testing.T) {
	line := strings.Repeat("Ab1+", 16)
	s := InEnvironment([]string{
		"API_KEY=" + key, "LONG_TOKEN=" + key + "-more", "A=redis://:hunter@cache", "B=https://me:p%40ss-w0rd9@host",
		"AWS_SECRET_ACCESS_KEY=/K7MDENG/bPxRfiCYEXAMPLE0", `PEM=-----BEGIN PRIVATE KEY-----\n` + line + `\n-----END PRIVATE KEY-----`,
	})
	for text, want := range map[string]Masked{
		key + "-more, " + key: "***, ***", "a hunter at redis://:hunter@cache": "a hunter at redis://:***@cache",
		"p@ss-w0rd9": "***", line: "***", "/K7MDENG/bPxRfiCYEXAMPLE0": "***",
	} {
		if got := s.Mask(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := s.MaskClipped("Use "+key[:20]+"…", "Use "+key); got != "Use ***…" {
		t.Errorf("a clipped title became %q", got)
	}
}

func TestNothingShowsOfASecretInBase64(t *testing.T) {
	for _, value := range []string{key, key + "k", key + "kl"} {
		s := InEnvironment([]string{"API_KEY=" + value})
		for _, plain := range []string{value, value + "\n", "me:" + value, "you:" + value, "user:" + value + "@host", value + value} {
			if got := s.Mask("auth=" + base64.StdEncoding.EncodeToString([]byte(plain)) + " sent"); got != "auth=*** sent" {
				t.Errorf("%q in base64 became %q", plain, got)
			}
		}
	}
}

func TestAStoredSetHoldsNoValueAndStillFindsIt(t *testing.T) {
	stored, _ := json.Marshal(InEnvironment([]string{"API_KEY=" + key}))
	var s Set
	if err := json.Unmarshal(stored, &s); err != nil || strings.Contains(string(stored), key[:5]) {
		t.Fatalf("stored %s: %v", stored, err)
	}
	for _, content := range []string{"\x00\xff" + key, utf16(key)} {
		if found, err := s.Scan(iotest.OneByteReader(strings.NewReader(content))); err != nil || len(found) != 1 {
			t.Errorf("found %d in %q: %v", len(found), content, err)
		}
	}
}
