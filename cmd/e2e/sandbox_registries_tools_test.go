//go:build tools

package e2e_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"testing"
)

// behindAProxy serves a registry as https://example.com, which only the proxy that it returns leads to.
func (w world) behindAProxy(registry string) (proxy, certificate string) {
	front := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", registry
			if r.In.Header.Get("Authorization") == "" {
				r.Out.URL.Path = "/needs-a-login"
			}
		},
		ModifyResponse: func(r *http.Response) error {
			body, err := io.ReadAll(r.Body)
			r.Header.Del("Content-Length")
			r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("http://example.com"), []byte("https://example.com"))))
			return err
		},
	})
	users := httptest.NewServer(http.HandlerFunc(func(to http.ResponseWriter, r *http.Request) {
		upstream, err := net.Dial("tcp", front.Listener.Addr().String())
		if err != nil {
			return
		}
		defer upstream.Close()
		if r.Host != "example.com:443" || r.Header.Get("Proxy-Authorization") == "" {
			to.WriteHeader(http.StatusForbidden)
		} else if downstream, _, err := http.NewResponseController(to).Hijack(); err == nil {
			defer downstream.Close()
			fmt.Fprint(downstream, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(downstream, upstream) }()
			_, _ = io.Copy(upstream, downstream)
		}
	}))
	w.T.Cleanup(func() { users.Close(); front.Close() })
	return "http://me:" + registryLogin + "@" + users.Listener.Addr().String(),
		w.File("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
}

func TestToolsLogInOverTLSAndThroughTheUsersProxyFromASandbox(t *testing.T) {
	const npmrc = "registry=https://example.com/npm/\n//example.com/npm/:_authToken=" + registryLogin + "\naudit=false\nupdate-notifier=false\n"
	home := []string{
		".npmrc", npmrc, ".yarnrc", "disable-self-update-check true\n", ".netrc", "machine example.com login me password " + registryLogin,
		".yarnrc.yml", "npmRegistryServer: https://example.com/npm\nnpmAuthToken: " + registryLogin + "\nenableTelemetry: false\n",
		".cargo/config.toml", "[registries.mine]\nindex = 'sparse+https://example.com/cargo/'\n",
	}
	files := []string{
		"package.json", `{"name":"shop","dependencies":{"pad":"1.0.0"}}`, "yarn.lock", "", "go.mod", "module shop\n", "src/lib.rs", "",
		"pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = ['pad']\n",
		"Cargo.toml", "[package]\nname = 'shop'\nversion = '1.0.0'\n[dependencies]\npad = { version = '1', registry = 'mine' }\n",
	}
	for tool, install := range map[string]string{
		"npm":   "npm install && grep https://example.com/npm/pad package-lock.json",
		"pnpm":  "pnpm install",
		"yarn":  "yarn install",
		"yarn4": "yarn4 install",
		"pip":   "python3 -m pip download --disable-pip-version-check pad",
		"uv":    "uv sync",
		"go":    "go mod download pad.test/pad@v1.0.0",
		"cargo": "cargo fetch",
	} {
		t.Run(tool, func(t *testing.T) {
			host, downloads := serveRegistry(t)
			w := newWorld(t, files...).withSandbox("").withOnlyHome(home...)
			proxy, certificate := w.behindAProxy(host)
			w = world{w.With("HTTPS_PROXY="+proxy, "NODE_EXTRA_CA_CERTS="+certificate, "CARGO_REGISTRIES_MINE_TOKEN="+registryLogin,
				"PIP_INDEX_URL=https://example.com/pypi/", "UV_DEFAULT_INDEX=https://me:"+registryLogin+"@example.com/pypi/",
				"GOPROXY=https://example.com/go", "GOSUMDB=off", "GOFLAGS=-modcacherw")}
			w.plain("a", install+" && ! env | grep "+registryLogin+" && "+done, "--sandbox", "--kind=ops")
			w.released("a")
			equal(w, "it has downloaded the package", downloads.Load() > 0, true)
		})
	}
}
