package sandbox

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// publicRegistries serve the packages of the usual languages.
var publicRegistries = []string{
	"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io",
	"pypi.org", "files.pythonhosted.org", "conda.anaconda.org", "repo.anaconda.com",
	"proxy.golang.org", "sum.golang.org", "index.crates.io", "static.crates.io", "static.rust-lang.org",
	"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org",
	"rubygems.org", "index.rubygems.org", "repo.packagist.org", "api.nuget.org", "repo.hex.pm", "pub.dev",
}

// IsPublicRegistry reports whether a host is one of those that a sandbox reaches by default.
func IsPublicRegistry(host Address) bool { return slices.Contains(publicRegistries, host.Name) }

// Registries are those that the user's own package managers name. A repository's files name none, since they could
// then have a login sent anywhere.
type Registries struct {
	route
	hosts     []Address
	logins    []login
	variables []string // that a tool needs in place of its login
}

// A registryReader reads the settings of the package managers. A file that is missing or broken names nothing.
type registryReader struct {
	Registries
	proxy        string
	certificates []string
}

// usersRegistries reads the settings of npm, pnpm, Yarn, pip, uv, Go and cargo.
func usersRegistries() Registries {
	var s registryReader
	s.readNPM()
	s.readYarn()
	s.readPip()
	s.readUV()
	s.readGo()
	s.readCargo()
	s.route = newRoute(s.proxy, s.certificates)
	return s.Registries
}

func homePath(name string) string { return filepath.Join(os.Getenv("HOME"), name) }

func configPath(name string) string { return filepath.Join(place("XDG_CONFIG_HOME"), name) }

func settingsText(path string) string {
	content, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(content), "\ufeff")
}

// add allows a registry. Its login is the given one, or the one in its address, or the one in ~/.netrc.
func (s *registryReader) add(address, authorization string) {
	u, err := url.Parse(strings.TrimPrefix(address, "sparse+"))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return
	}
	host, _ := AddressOfURL(u.String())
	s.hosts = append(s.hosts, host)
	user := u.User
	if _, hasPassword := user.Password(); !hasPassword {
		user = cmp.Or(netrcLogin(host.Name), user)
	}
	l := login{u.Scheme, host, strings.TrimSuffix(u.Path, "/") + "/", authorization}
	if authorization != "" {
		s.logins = slices.Insert(s.logins, 0, l) // of two for one path, the first counts
	} else if user != nil {
		l.authorization = basicAuthorization(user)
		s.logins = append(s.logins, l)
	}
}

func urlsIn(value string) []string {
	return regexp.MustCompile(`https?://[^\s,|"']+`).FindAllString(value, -1)
}

func (s *registryReader) addVariables(names ...string) {
	for _, name := range names {
		for _, address := range urlsIn(os.Getenv(name)) {
			s.add(address, "")
		}
	}
}

func netrcLogin(host string) *url.Userinfo {
	var machine, user string
	words := strings.Fields(settingsText(cmp.Or(os.Getenv("NETRC"), homePath(".netrc"))))
	for i := 1; i < len(words); i++ {
		switch word := strings.Trim(words[i], `"`); {
		case words[i-1] == "machine", words[i-1] == "default":
			machine, user = word, ""
		case words[i-1] == "login":
			user = word
		case words[i-1] == "password" && strings.EqualFold(machine, host):
			return url.UserPassword(user, word)
		}
	}
	return nil
}

// assignments reads the lines "key = value" of a file. An indented line with no key goes on with the value before it.
func assignments(path string, into map[string]string) {
	key := ""
	for line := range strings.Lines(settingsText(path)) {
		trimmed := strings.TrimSpace(line)
		name, value, isAssignment := strings.Cut(trimmed, "=")
		switch {
		case trimmed == "" || strings.ContainsAny(trimmed[:1], "#;["):
		case strings.HasPrefix(trimmed, "http://"), strings.HasPrefix(trimmed, "https://"):
			into[key] += " " + trimmed
		case isAssignment:
			key = strings.Trim(name, " \t\"")
			into[key] = strings.Trim(value, " \t\"'")
		}
	}
}

// expandBraces replaces ${NAME} and ${NAME:-fallback}, as npm and Yarn do.
func expandBraces(value string) string {
	if !strings.Contains(value, "${") {
		return value
	}
	return os.Expand(value, func(name string) string {
		name, fallback, _ := strings.Cut(name, "-")
		return cmp.Or(os.Getenv(strings.TrimRight(name, ":?")), fallback)
	})
}

func (s *registryReader) readNPM() {
	config := map[string]string{}
	user := cmp.Or(os.Getenv("NPM_CONFIG_USERCONFIG"), os.Getenv("npm_config_userconfig"), homePath(".npmrc"))
	for _, path := range []string{"/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", configPath("pnpm/rc"), configPath("pnpm/auth.ini"), user} {
		assignments(path, config)
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if key, isNPMs := strings.CutPrefix(strings.ToLower(name), "npm_config_"); isNPMs && strings.HasPrefix(key, "//") {
			config[name[len("npm_config_"):]] = value
		} else if isNPMs {
			config[strings.ReplaceAll(key, "_", "-")] = value
		}
	}
	s.addVariables("npm_config_registry", "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY")
	get := func(key string) string { return expandBraces(config[key]) }
	s.proxy, s.certificates = cmp.Or(get("https-proxy"), get("proxy")), append(s.certificates, get("cafile"))
	if !strings.Contains(s.proxy, ":") {
		s.proxy = "" // such as false
	}
	keys, plain := slices.Sorted(maps.Keys(config)), map[string]bool{}
	for _, key := range keys {
		if key == "registry" || strings.HasSuffix(key, ":registry") {
			s.add(get(key), "")
			if u, err := url.Parse(get(key)); err == nil && u.Scheme == "http" {
				plain[u.Host] = true
			}
		}
	}
	for _, key := range keys {
		at := strings.LastIndex(key, ":")
		if !strings.HasPrefix(key, "//") || at < 0 || get(key) == "" {
			continue
		}
		place, scheme := key[:at], "https:"
		if host, _, _ := strings.Cut(place[2:], "/"); plain[host] {
			scheme = "http:"
		}
		switch key[at+1:] {
		case "_authToken":
			s.add(scheme+place, "Bearer "+get(key))
			if place == "//registry.npmjs.org/" {
				s.add("https://registry.yarnpkg.com", "Bearer "+get(key)) // the same registry, by Yarn's name for it
			}
		case "_auth":
			s.add(scheme+place, "Basic "+get(key))
		case "_password":
			password, _ := base64.StdEncoding.DecodeString(get(key))
			s.add(scheme+place, basicAuthorization(url.UserPassword(get(place+":username"), string(password))))
		}
	}
}

func (s *registryReader) readYarn() {
	for line := range strings.Lines(settingsText(homePath(".yarnrc"))) {
		if words := strings.Fields(strings.ReplaceAll(line, `"`, "")); len(words) == 2 && strings.HasSuffix(words[0], "registry") {
			s.add(words[1], "")
		}
	}
	type server struct {
		URL   string `yaml:"npmRegistryServer"`
		Token string `yaml:"npmAuthToken"`
		Ident string `yaml:"npmAuthIdent"`
	}
	var config struct {
		Default    server            `yaml:",inline"`
		Scopes     map[string]server `yaml:"npmScopes"`
		Registries map[string]server `yaml:"npmRegistries"`
	}
	_ = yaml.Unmarshal([]byte(settingsText(homePath(".yarnrc.yml"))), &config)
	s.addVariables("YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER")
	config.Default.URL = cmp.Or(os.Getenv("YARN_NPM_REGISTRY_SERVER"), config.Default.URL, "https://registry.yarnpkg.com")
	config.Default.Token = cmp.Or(os.Getenv("YARN_NPM_AUTH_TOKEN"), config.Default.Token)
	servers := append(slices.Collect(maps.Values(config.Scopes)), config.Default)
	for address, server := range config.Registries {
		if server.URL = address; strings.HasPrefix(address, "//") {
			server.URL = "https:" + address
		}
		servers = append(servers, server)
	}
	for _, server := range servers {
		authorization := ""
		if token, ident := expandBraces(server.Token), expandBraces(server.Ident); token != "" {
			authorization = "Bearer " + token
		} else if user, password, isPair := strings.Cut(ident, ":"); isPair {
			authorization = basicAuthorization(url.UserPassword(user, password))
		} else if ident != "" {
			authorization = "Basic " + ident
		}
		s.add(expandBraces(cmp.Or(server.URL, config.Default.URL)), authorization)
	}
}

func (s *registryReader) readPip() {
	config := map[string]string{}
	for _, path := range []string{"/etc/pip.conf", homePath(".pip/pip.conf"), configPath("pip/pip.conf"), os.Getenv("PIP_CONFIG_FILE")} {
		assignments(path, config)
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if slices.Contains([]string{"index-url", "extra-index-url", "find-links"}, strings.ReplaceAll(key, "_", "-")) {
			for _, address := range urlsIn(config[key]) {
				s.add(address, "")
			}
		}
	}
	s.addVariables("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS")
	s.proxy, s.certificates = cmp.Or(s.proxy, os.Getenv("PIP_PROXY"), config["proxy"]), append(s.certificates, config["cert"])
}

// inVariable spells the name of a registry as uv and cargo do in a variable's name.
func inVariable(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

func (s *registryReader) readUV() {
	type index struct{ Name, URL string }
	type oldKeys struct {
		URL   string   `toml:"index-url"`
		Extra []string `toml:"extra-index-url"`
	}
	var indexes []index
	for _, path := range []string{"/etc/uv/uv.toml", cmp.Or(os.Getenv("UV_CONFIG_FILE"), configPath("uv/uv.toml"))} {
		var config struct {
			oldKeys
			Pip   oldKeys
			Index []index
		}
		_ = toml.Unmarshal([]byte(settingsText(path)), &config)
		indexes = append(indexes, config.Index...)
		for _, address := range slices.Concat([]string{config.URL, config.Pip.URL}, config.Extra, config.Pip.Extra) {
			s.add(address, "")
		}
	}
	s.addVariables("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
	for entry := range strings.FieldsSeq(os.Getenv("UV_INDEX") + " " + os.Getenv("UV_DEFAULT_INDEX")) {
		name, address, _ := strings.Cut(entry, "=")
		indexes = append(indexes, index{name, address})
	}
	for _, index := range indexes {
		prefix, authorization := "UV_INDEX_"+inVariable(index.Name), ""
		if password := os.Getenv(prefix + "_PASSWORD"); password != "" {
			authorization = basicAuthorization(url.UserPassword(os.Getenv(prefix+"_USERNAME"), password))
		}
		s.add(index.URL, authorization)
	}
}

func (s *registryReader) readGo() {
	config := map[string]string{}
	assignments(place("GOENV"), config)
	s.addVariables("GOPROXY", "GOSUMDB")
	for _, address := range urlsIn(config["GOPROXY"] + " " + config["GOSUMDB"]) {
		s.add(address, "")
	}
	// These modules come straight from their repositories.
	for pattern := range strings.SplitSeq(cmp.Or(os.Getenv("GONOPROXY"), config["GONOPROXY"], os.Getenv("GOPRIVATE"), config["GOPRIVATE"]), ",") {
		if prefix := strings.TrimSuffix(strings.TrimSpace(pattern), "/*"); strings.Contains(prefix, ".") && !strings.ContainsAny(prefix, "*?[") {
			s.add("https://"+prefix, "")
		}
	}
}

func (s *registryReader) readCargo() {
	type registry struct{ Index, Registry, Token string }
	var config, credentials struct {
		Registries, Source map[string]registry
		HTTP               struct{ Proxy, CAInfo string }
	}
	home := place("CARGO_HOME")
	read := func(name string) []byte {
		return []byte(cmp.Or(settingsText(filepath.Join(home, name)), settingsText(filepath.Join(home, name+".toml"))))
	}
	_, _ = toml.Unmarshal(read("config"), &config), toml.Unmarshal(read("credentials"), &credentials)
	s.proxy, s.certificates = cmp.Or(s.proxy, os.Getenv("CARGO_HTTP_PROXY"), config.HTTP.Proxy), append(s.certificates, config.HTTP.CAInfo)
	for _, source := range config.Source {
		s.add(source.Registry, "")
	}
	indexes, tokens := map[string]string{}, map[string]string{}
	for name, r := range config.Registries {
		indexes[inVariable(name)], tokens[inVariable(name)] = r.Index, r.Token
	}
	for name, r := range credentials.Registries {
		tokens[inVariable(name)] = r.Token
	}
	for _, entry := range os.Environ() {
		if rest, found := strings.CutPrefix(entry, "CARGO_REGISTRIES_"); found {
			if name, index, found := strings.Cut(rest, "_INDEX="); found {
				indexes[name] = index
			}
		}
	}
	for name, index := range indexes {
		prefix := "CARGO_REGISTRIES_" + name
		token := cmp.Or(os.Getenv(prefix+"_TOKEN"), tokens[name])
		s.add(index, token)
		if token != "" { // cargo asks such a registry for nothing unless it has a token
			s.variables = append(s.variables, prefix+"_TOKEN=none", prefix+"_CREDENTIAL_PROVIDER=cargo:token")
		}
	}
}
