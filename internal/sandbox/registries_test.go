package sandbox

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// inHome gives the test a home with these files, as name and content in turn, and no other variable.
func inHome(t *testing.T, files ...string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	t.Setenv("HOME", t.TempDir())
	for pair := range slices.Chunk(files, 2) {
		path := homePath(pair[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(pair[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheUsersRegistriesAndLogins(t *testing.T) {
	inHome(t,
		".npmrc", "\ufeff@a:registry = \"https://npm.test/a/\"\r\n//npm.test/a/:_authToken=${TOKEN}\r\n; registry=https://old.test\n"+
			"//basic.test:8443/:username=u\n//basic.test:8443/:_password=cA==\n",
		".yarnrc.yml", "npmScopes:\n  a:\n    npmRegistryServer: https://yarn.test\n    npmAuthIdent: 'u:p'\n",
		".config/pip/pip.conf", "[global]\nindex-url = https://u:p@pip.test/simple\nextra-index-url =\n  https://netrc.test/simple?a=b\n",
		".netrc", "machine netrc.test login u password p\nmachine git.test\n login u\n password p\nmachine other.test login u password p\n",
		".config/uv/uv.toml", "[[index]]\nname = 'my-own'\nurl = 'https://uv.test/simple'\n",
		".config/go/env", "GOPROXY=https://go.test|direct\nGOPRIVATE=git.test/team/*\n",
		".cargo/config.toml", "[registries.my-own]\nindex = 'sparse+https://cargo.test/index/'\n",
		".cargo/credentials.toml", "[registries.my-own]\ntoken = 'crate'\n")
	t.Setenv("TOKEN", "t")
	t.Setenv("UV_INDEX_MY_OWN_USERNAME", "u")
	t.Setenv("UV_INDEX_MY_OWN_PASSWORD", "p")
	const basic, refused = "Basic dTpw", "refused"
	n := NetworkOf(nil)
	for address, want := range map[string]string{
		"https://npm.test/a/left-pad": "Bearer t", "https://npm.test/admin": "", "https://npm.test/a/../admin": "",
		"https://npm.test/a/%2e%2e/admin": "", "http://npm.test/a/left-pad": refused, "https://old.test": refused,
		"https://basic.test:8443/x": basic, "https://yarn.test/x": basic, "https://uv.test/simple/x/": basic,
		"https://pip.test/simple/x/": basic, "https://pip.test/files/x.whl": basic, "https://netrc.test/simple/x/": basic,
		"https://go.test/x": "", "https://git.test/team/x/info/refs": basic, "https://git.test/others/x/archive/main.zip": "",
		"https://other.test": refused, "https://cargo.test/index/config.json": "crate", "https://pypi.org/simple": "",
		"http://localhost:8080": refused,
	} {
		u, _ := url.Parse(address)
		got := n.Registries.loginFor(u).authorization
		if !n.Reaches(address) {
			got = refused
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
	if none := NetworkOf([]Address{}); none.Reaches("https://pypi.org") || none.Reaches("https://npm.test") {
		t.Error("an empty list allows a registry")
	}
}

func TestTheProxyLogsInOnlyToRead(t *testing.T) {
	const token = "made-up-token-0123456789"
	answer := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization") == "Bearer "+token && r.Header.Get("X-Http-Method-Override") == "")
	}
	files := httptest.NewTLSServer(http.HandlerFunc(answer))
	defer files.Close()
	registry := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch http.SetCookie(w, &http.Cookie{Name: "session", Value: r.Header.Get("Authorization")}); r.URL.Path {
		case "/auth":
			fmt.Fprint(w, r.Header.Get("Authorization"))
		case "/moved.tgz":
			http.Redirect(w, r, files.URL, http.StatusFound)
		default:
			answer(w, r)
		}
	}))
	defer registry.Close()
	inHome(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw})),
		".npmrc", "cafile=${HOME}/ca.pem\n"+strings.TrimPrefix(registry.URL, "https:")+"/:_authToken="+token)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	by, authorityErr := ownAuthority()
	if err := errors.Join(err, authorityErr); err != nil {
		t.Fatal(err)
	}
	go NetworkOf(nil).serveProxy(t.Context(), listener, "")
	roots := x509.NewCertPool()
	roots.AddCert(by.Leaf)
	client := http.Client{Transport: &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Host: listener.Addr().String()}), TLSClientConfig: &tls.Config{RootCAs: roots},
	}}
	for call, want := range map[string]string{
		"GET /x": "true", "PUT /x": "false", "POST /x": "false", "DELETE /x": "false", "GET /x?_method=PUT": "false",
		"POST /x/git-upload-pack": "true", "POST /x/git-receive-pack": "false", "GET /auth": "", "GET /moved.tgz": "false",
	} {
		method, path, _ := strings.Cut(call, " ")
		request, _ := http.NewRequest(method, registry.URL+path, nil)
		request.Header.Set("X-Http-Method-Override", "PUT")
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); string(body) != want || strings.Contains(fmt.Sprint(response.Header), token) {
			t.Errorf("%s: got %q and %v, want %q", call, body, response.Header, want)
		}
	}
}

func TestAProjectOnlyNarrowsTheNetwork(t *testing.T) {
	a, b, none, all := []Address{{Name: "a"}}, []Address{{Name: "b"}}, []Address{}, []Address{Everywhere}
	for _, c := range [][3][]Address{{nil, a, nil}, {nil, all, nil}, {a, nil, a}, {a, all, a}, {all, a, a}, {a, b, nil}, {a, none, none}, {none, a, none}} {
		if got := Narrow(c[0], c[1]); !reflect.DeepEqual(got, c[2]) {
			t.Errorf("%#v under %#v is %#v", c[0], c[1], got)
		}
	}
}
