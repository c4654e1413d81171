package secret

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/wavedeck/wavedeck/internal/text"
)

// MaxFile is the size of the largest file that is read for secrets.
const MaxFile = 64 << 10

// minLength is the length from which a value is unlikely to be in a file by chance.
const minLength = 12

var (
	// assignment matches a name and its value in dotenv, shell, JSON, YAML, TOML, INI, .npmrc and the like.
	assignment = text.Pattern(`([A-Za-z_][\w.-]*)["']?[ \t]*(?:=>|[:=])[ \t]*` +
		"(?:\"((?:[^\"\\\\]|\\\\.)*)\"|'([^']*)'|`([^`]*)`|((?:Bearer |Basic )?[^\\s\"'`{\\[]\\S*))")
	netrcPassword = text.Pattern(`(?m)(?:^|\s)password[ \t]+(\S+)`)
	urlPassword   = text.Pattern(`\w://([^\s:/@"']*):([^\s/"']+)@`)
	urlUser       = text.Pattern(`\w://([\w-]{16,})@`)
	urlPath       = text.Pattern(`https?://[^\s/"']+(/[^\s"']+)`)
	urlPart       = text.Pattern(`[\w-]{16,}`)
	privateKey    = text.Pattern(`(?s)PRIVATE KEY(?: BLOCK)?-----(.*?)-----END`)
	keyLine       = text.Pattern(`[A-Za-z0-9+/]{40,}`)
	nameWord      = text.Pattern(`[A-Z]+[a-z]*|[a-z]+`)

	credentialWord = text.Pattern(`^(pass|pwd|pw|pat|auth|authorization|creds?|credentials?|salt|pepper|cookie|jwt|bearer|` +
		`(api|access|secret|private|master|app|auth|license)?keys?|\w*(secrets?|tokens?|password|passwd|passphrase))$`)
	// aboutCredential matches the last word of a name whose value only describes a credential, or says where it is.
	aboutCredential = text.Pattern(`^(file|files|filename|path|dir|sock|socket|url|uri|endpoint|host|domain|id|ids|name|user|username|` +
		`email|type|method|mode|provider|algorithm|alg|header|prefix|issuer|audience|scopes?|region|arn|command|cmd|helper|env|` +
		`var|ttl|expiry|expiration|at|version|fingerprint)$`)
	publicWord = text.Pattern(`^(public|pub|publishable|anon|site|gpg|git|cache|sort|partition|primary|idempotency)$`)

	// surelySecret matches a name whose value is a credential even if it is made of words. A mere "key" may be a label.
	surelySecret = text.Pattern(`(?i)pass|pw|secret|token|cred|salt|pepper|jwt|bearer|api|private|master|access|crypt|sign`)
	plainWords   = text.Pattern(`^(([a-z]{1,14}|[A-Z]{1,14}|[A-Z][a-z]{1,13})[-_.: ]+)+([a-z]{1,14}|[A-Z]{1,14}|[A-Z][a-z]{1,13}|v?\d\d?)$`)
	// notAValue matches a placeholder, a reference to another value, a path, an address and a public key.
	notAValue = text.Pattern(`(?i)change[-_ ]?(me|this|it)|replace[-_ ]?(me|this|with)|placeholder|(^|[-_ ])your[-_ ]|[-_ ]here$|` +
		`x{6}|\*{3}|\.{3}|^<.*>$|^\$[{(]|^\$[a-z_]+$|\{\{|^(~|\.\.?)/|^(/[\w.@-]+){2,}/?$|^[\w./-]+\.(json|pem|key|txt|p12|ya?ml)$|` +
		`^\w[\w+.-]*://|^(ssh-|ecdsa-|pk_(live|test)_|-----BEGIN)`)
	// stockWords matches what people type for a password that protects nothing.
	stockWords = text.Pattern(`(?i)^(test(ing)?|dev(elopment)?|local|dummy|fake|example|sample|default|my|super|not|a|the|very|insecure|` +
		`secret|pass(word|wd)?|key|token|api|jwt|admin|root|user|guest|db|app|postgres|mysql|redis|true|false|1234?5?6?|[-_ .])*$`)
)

// InEnvironment returns the secrets among NAME=VALUE entries.
func InEnvironment(env []string) (s Set) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		s.addNamed(name, "$"+name, value)
		s.addUnnamed("$"+name, value)
		s.addURLTokens("$"+name, name, value)
		if strings.HasPrefix(value, "{") { // such as a service account, or docker's logins
			s.addAssigned("$"+name, value)
		}
	}
	return Set(nil).With(s)
}

// InFile returns the secrets in a file of settings, or in one that holds only a key.
func InFile(name, content string) (s Set) {
	// This reads UTF-16 too, and drops any byte order mark.
	content = strings.TrimPrefix(strings.ToValidUTF8(strings.ReplaceAll(content, "\x00", ""), ""), "\ufeff")
	s.addAssigned(name, content)
	s.addUnnamed(name, content)
	if words := strings.Fields(content); len(words) == 1 && !strings.ContainsAny(strings.TrimRight(words[0], "="), "=:") {
		s.addNamed(path.Base(name), name, words[0])
	}
	if strings.HasSuffix(name, "netrc") {
		for _, m := range netrcPassword().FindAllStringSubmatch(content, -1) {
			s.addNamed("password", "a password in "+name, m[1])
		}
	}
	return Set(nil).With(s)
}

func (s *Set) addAssigned(source, content string) {
	// Line by line, so that a stray quote hides nothing below it.
	for line := range strings.Lines(content) {
		for at := 0; ; {
			m := assignment().FindStringSubmatchIndex(line[at:])
			if m == nil {
				break
			}
			group := func(i int) string { return line[at+max(m[2*i], 0) : at+max(m[2*i+1], 0)] }
			name, value := group(1), cmp.Or(group(2), group(3), group(4), strings.TrimRight(group(5), ",;"))
			s.addNamed(name, name+" in "+source, value)
			s.addURLTokens(name+" in "+source, name, value)
			at += m[3] // the value may hold another assignment, as a connection string does
		}
	}
}

// addNamed adds a value if its name is like a credential's.
func (s *Set) addNamed(name, label, value string) {
	if len(value) < minLength || !isCredentialName(name) {
		return
	}
	value = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(value), "Bearer "), "Basic ")
	if len(value) < minLength || strings.Contains(value, "\n") || isHarmless(value) {
		return
	}
	if plainWords().MatchString(value) && !surelySecret().MatchString(name) {
		return
	}
	s.add(label, value)
	s.addEncoded(label, value)
	s.add(label, strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, `\/`, `/`).Replace(value))
}

// addEncoded adds a value in base64, as in a Kubernetes manifest. Text before it, such as the user in a Basic login, shifts
// the groups of three bytes, so it has three spellings.
func (s *Set) addEncoded(label, value string) {
	for skipped := range 3 {
		rest := value[skipped:]
		d := digestOf(label, base64.StdEncoding.AppendEncode(nil, []byte(rest[:len(rest)/3*3])))
		d.Encoded = true
		*s = append(*s, d)
	}
}

// addUnnamed adds the values that their form gives away: the passwords in URLs, and the lines of private keys.
func (s *Set) addUnnamed(source, content string) {
	if strings.Contains(content, "@") {
		for _, m := range urlPassword().FindAllStringSubmatch(content, -1) {
			s.addURLPassword("the password of a URL in "+source, m[1], m[2])
		}
	}
	if strings.Contains(content, "PRIVATE KEY") {
		for _, m := range privateKey().FindAllStringSubmatch(strings.ReplaceAll(content, `\n`, "\n"), -1) {
			lines := keyLine().FindAllString(m[1], -1)
			if len(lines) > 3 {
				lines = lines[1:] // keys of one kind may begin alike
			}
			for _, line := range lines {
				s.add("the private key in "+source, line)
			}
		}
	}
}

// addURLTokens adds a token that stands in place of a URL's user, as in a DSN, or in the path of a webhook.
func (s *Set) addURLTokens(label, name, value string) {
	if !strings.Contains(value, "://") || strings.Contains(strings.ToLower(name), "public") {
		return
	}
	var parts []string
	if m := urlUser().FindStringSubmatch(value); m != nil {
		parts = append(parts, m[1])
	}
	if strings.Contains(strings.ToLower(name+value), "hook") {
		if m := urlPath().FindStringSubmatch(value); m != nil {
			parts = append(parts, urlPart().FindAllString(m[1], -1)...)
		}
	}
	for _, part := range parts {
		isID := strings.Trim(part, "0123456789") == ""
		if !isID && !plainWords().MatchString(part) && !isHarmless(part) {
			s.add("the token in "+label, part)
		}
	}
}

func (s *Set) addURLPassword(label, user, password string) {
	if password == user || isHarmless(password) {
		return
	}
	isWord := !strings.ContainsFunc(password, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(password) < 8 || isWord && len(password) < minLength {
		s.add(label, ":"+password+"@") // by itself it could be in any text
		return
	}
	s.add(label, password)
	if decoded, err := url.PathUnescape(password); err == nil && len(decoded) >= 8 {
		s.add(label, decoded)
	}
}

func (s *Set) add(label, value string) {
	if len(value) >= tagged {
		*s = append(*s, digestOf(label, []byte(value)))
	}
}

func isCredentialName(name string) bool {
	// Every process has dozens of variables, and most need no pattern compiled.
	lower := strings.ToLower(name)
	stems := []string{"pass", "pw", "pat", "auth", "cred", "salt", "pepper", "cookie", "jwt", "bearer", "key", "secret", "token"}
	if name == "PWD" || !slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(lower, stem) }) {
		return false
	}
	words := nameWord().FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	isPublic := slices.ContainsFunc(words, publicWord().MatchString) && !strings.Contains(lower, "secret") &&
		!strings.Contains(lower, "pass") && !strings.Contains(lower, "token")
	return slices.ContainsFunc(words, credentialWord().MatchString) && !isPublic && !aboutCredential().MatchString(words[len(words)-1])
}

func isHarmless(value string) bool {
	isOneCharacter := strings.Trim(value, value[:1]) == ""
	// A key in base64 may begin with a slash and hold another, but a path seldom has so many capitals.
	isRandom := value[0] == '/' && 5*(len(value)-len(strings.Map(dropCapital, value))) > len(value)
	return isOneCharacter || notAValue().MatchString(value) && !isRandom || stockWords().MatchString(value)
}

func dropCapital(r rune) rune {
	if unicode.IsUpper(r) {
		return -1
	}
	return r
}
