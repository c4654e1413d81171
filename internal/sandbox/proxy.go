package sandbox

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"
)

// proxyAddress is where the proxy listens, in the sandbox's own network.
const proxyAddress = "127.0.0.1:31280"

// forwarded returns the ports of the machine's loopback that the sandbox reaches at the same port of its own.
func (n *Network) forwarded() (hosts []Address) {
	for _, h := range n.Allow {
		isNew := !slices.ContainsFunc(hosts, func(other Address) bool { return other.Port == h.Port })
		if h.isLoopback() && h.Port != "" && isNew {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// variables tell programs to use the proxy.
func (n *Network) variables() []string {
	direct := slices.DeleteFunc(slices.Clone(loopbackNames), func(name string) bool { return Allows(n.Allow, Address{Name: name}) })
	env := []string{"NODE_USE_ENV_PROXY=1"}
	for _, v := range [][2]string{
		{"http_proxy", "http://" + proxyAddress}, {"https_proxy", "http://" + proxyAddress}, {"all_proxy", ""},
		{"no_proxy", strings.Join(direct, ",")},
	} {
		env = append(env, v[0]+"="+v[1], strings.ToUpper(v[0])+"="+v[1])
	}
	return env
}

// serveProxy answers as an HTTP proxy until ctx ends. It goes through the user's own proxy, if there is one.
func (n *Network) serveProxy(ctx context.Context, listener net.Listener) {
	quiet := log.New(io.Discard, "", 0) // this process's stderr may be a person's terminal
	plain := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, FlushInterval: -1, ErrorLog: quiet}
	server := &http.Server{ErrorLog: quiet, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		wanted, ok := AddressOfURL(r.URL.String())
		switch {
		case !ok:
			http.Error(w, "this is the proxy of wavedeck's sandbox", http.StatusBadRequest)
		case !Allows(n.Allow, wanted):
			if n.Refused != nil {
				n.Refused(wanted.String())
			}
			http.Error(w, "wavedeck's sandbox does not allow "+wanted.String(), http.StatusForbidden)
		case r.Method == http.MethodConnect:
			tunnel(ctx, w, wanted)
		default:
			plain.ServeHTTP(w, r)
		}
	})}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener)
}

func tunnel(ctx context.Context, w http.ResponseWriter, to Address) {
	far, err := dial(ctx, to)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		far.Close()
		return
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = io.CopyN(far, buffered, int64(buffered.Reader.Buffered()))
	join(ctx, near, far)
}

func dial(ctx context.Context, to Address) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second}
	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: "https", Host: to.String()}})
	if err != nil || proxy == nil {
		return dialer.DialContext(ctx, "tcp", to.String())
	}
	proxyHost, _ := AddressOfURL(proxy.String())
	conn, err := dialer.DialContext(ctx, "tcp", proxyHost.String())
	if err != nil {
		return nil, err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.String()}, Host: to.String(), Header: http.Header{}}
	if password, ok := proxy.User.Password(); ok {
		login := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	_ = request.Write(conn) // if this fails, so does the read
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("your proxy answered %s", response.Status)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// forward joins each connection to the host, until ctx ends.
func forward(ctx context.Context, listener net.Listener, to Address) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			if far, err := dial(ctx, to); err == nil {
				join(ctx, near, far)
			}
			near.Close()
		}()
	}
}

// join copies both ways until both sides have finished, or ctx ends.
func join(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { a.Close(); b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	done := make(chan struct{})
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.(*net.TCPConn).CloseWrite()
		done <- struct{}{}
	}
	go pass(a, b)
	go pass(b, a)
	<-done
	<-done
}
