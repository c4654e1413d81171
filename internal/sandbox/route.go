package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

// A route is how the user's own tools reach a host: through their proxy, and trusting their certificates.
type route struct {
	proxyFor     func(*url.URL) (*url.URL, error)
	certificates []string // files, besides the system's
	transport    func() *http.Transport
}

// newRoute takes the proxy from the environment, or else the one that the settings of a package manager name.
func newRoute(toolsProxy string, certificates []string) route {
	config := httpproxy.FromEnvironment()
	fallback := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"), toolsProxy)
	if config.HTTPProxy == "" && config.HTTPSProxy == "" {
		config.HTTPProxy, config.HTTPSProxy = fallback, fallback
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO"} {
		certificates = append(certificates, os.Getenv(name))
	}
	certificates = slices.DeleteFunc(certificates, func(file string) bool { return file == "" })
	r := route{proxyFor: config.ProxyFunc(), certificates: slices.Compact(slices.Sorted(slices.Values(certificates)))}
	r.transport = sync.OnceValue(func() *http.Transport {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		roots.AppendCertsFromPEM(certificatesIn(r.certificates...))
		t := http.DefaultTransport.(*http.Transport).Clone()
		t.TLSClientConfig, t.MaxIdleConnsPerHost = &tls.Config{RootCAs: roots}, 32
		t.Proxy = func(request *http.Request) (*url.URL, error) { return r.proxyFor(request.URL) }
		return t
	})
	return r
}

// UsersTransport returns a transport that takes the user's proxy, and trusts their certificates.
func UsersTransport() http.RoundTripper { return usersRegistries().transport() }

// certificatesIn returns the certificates in the files, without any private key beside them.
func certificatesIn(files ...string) (all []byte) {
	for _, file := range files {
		rest, _ := os.ReadFile(file)
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				all = append(all, pem.EncodeToMemory(block)...)
			}
		}
	}
	return all
}

func (r route) dial(ctx context.Context, to Address) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	via, err := r.proxyFor(&url.URL{Scheme: "https", Host: to.String()})
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return new(net.Dialer).DialContext(ctx, "tcp", to.String())
	case strings.HasPrefix(via.Scheme, "socks5"):
		socks, err := proxy.FromURL(via, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", to.String())
	}
	host, _ := AddressOfURL(via.String())
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", host.String())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	tunnel := conn
	if via.Scheme == "https" {
		tunnel = tls.Client(conn, &tls.Config{ServerName: host.Name, RootCAs: r.transport().TLSClientConfig.RootCAs})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.String()}, Host: to.String(), Header: http.Header{}}
	if via.User != nil {
		request.Header.Set("Proxy-Authorization", basicAuthorization(via.User))
	}
	_ = request.Write(tunnel) // if this fails, so does the read
	reader := bufio.NewReader(tunnel)
	response, err := http.ReadResponse(reader, request)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("your proxy answered %s", response.Status)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return bufferedConn{tunnel, reader}, nil
}

func basicAuthorization(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}
