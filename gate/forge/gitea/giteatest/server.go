// Package giteatest runs a real Gitea on loopback, and acts as the people and the CI on its side. It needs gitea on PATH.
package giteatest

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

// The users. Self and Writer may push to each repository, and Reader may read it.
const (
	Admin    = "lead" // owns the repositories
	Self     = "me"   // has Server.Token
	Writer   = "wendy"
	Reader   = "rita"
	Stranger = "stranger"

	password = "only-for-tests-1"
)

// A Server is a Gitea that ends with its test.
type Server struct {
	Host, URL string
	Token     string // of Self, with no more scopes than wavedeck asks for

	t               testing.TB
	dir, adminToken string
	runAs           *syscall.Credential
	runUnder        []string
	web             *exec.Cmd
	exited          chan struct{}
	repositories    int
}

const config = `RUN_USER = %s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = %s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
MAX_IDLE_CONNS = 50
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$16
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

// Start starts a server on a free port. The sections are added to its app.ini.
func Start(t testing.TB, sections ...string) *Server {
	t.Helper()
	s := &Server{t: t}
	s.dir = must(os.MkdirTemp("", "gitea"))(t) // another user cannot reach the test's own folder
	t.Cleanup(func() {
		s.Stop()
		_ = os.RemoveAll(s.dir)
	})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	s.Host, s.URL = listener.Addr().String(), "http://"+listener.Addr().String()
	_, port, _ := net.SplitHostPort(s.Host)

	name := must(user.Current())(t).Username
	if os.Getuid() == 0 { // Gitea refuses to run as root
		const nobody = 65534
		name, s.runAs = "nobody", &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(s.dir, nobody, nobody); errors.Is(err, syscall.EINVAL) { // a user namespace with only one user
			s.runAs, s.runUnder = nil, []string{"unshare", "--map-user=nobody", fmt.Sprint("--map-group=", nobody)}
		} else {
			check(t, err)
		}
	}
	program := must(filepath.EvalSymlinks(must(exec.LookPath("gitea"))(t)))(t)
	if os.Link(program, s.path("gitea")) != nil {
		check(t, os.WriteFile(s.path("gitea"), must(os.ReadFile(program))(t), 0o755))
	}
	write := s.command("/bin/sh", "-c", `cat > app.ini`) // as its user, since Gitea adds to the file
	write.Stdin = strings.NewReader(fmt.Sprintf(config, name, port, s.URL) + strings.Join(sections, ""))
	check(t, write.Run())
	s.run("migrate")
	s.run("admin", "user", "create", "--admin", "--username", Admin, "--password", password, "--email", Admin+"@example.invalid")
	check(t, listener.Close())
	s.Restart()

	s.adminToken = s.newToken(Admin, "all")
	for _, login := range []string{Self, Writer, Reader, Stranger} {
		s.AddUser(login)
	}
	s.Token = s.newToken(Self, "write:issue", "write:repository", "read:user", "read:organization")
	return s
}

// AddUser adds a user, who has no rights in any repository.
func (s *Server) AddUser(login string) {
	Must(s.As(Admin).AdminCreateUser(sdk.CreateUserOption{
		Username: login, Email: login + "@example.invalid", Password: password, MustChangePassword: new(false),
	}))(s.t)
}

// Log returns what the server has logged since it last started.
func (s *Server) Log() string { return string(must(os.ReadFile(s.path("web.log")))(s.t)) }

// Database returns the bytes of its database, which has every text that it was given, also as that was before an edit.
func (s *Server) Database() string {
	return string(must(os.ReadFile(s.path("data/gitea.db-wal")))(s.t)) + string(must(os.ReadFile(s.path("data/gitea.db")))(s.t))
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) command(argv ...string) *exec.Cmd {
	argv = slices.Concat(s.runUnder, argv)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.runAs, Setpgid: true}
	cmd.Env = []string{"HOME=" + s.dir, "PATH=/usr/local/bin:/usr/bin:/bin", "GOGC=400"}
	return cmd
}

func (s *Server) gitea(args ...string) *exec.Cmd {
	return s.command(append([]string{s.path("gitea"), "--work-path", s.dir, "--config", s.path("app.ini")}, args...)...)
}

func (s *Server) run(args ...string) {
	if out, err := s.gitea(args...).CombinedOutput(); err != nil {
		s.t.Fatalf("gitea %s: %v\n%s", args[0], err, out)
	}
}

// Stop kills the server, as a power cut would.
func (s *Server) Stop() {
	if s.web != nil {
		_ = syscall.Kill(-s.web.Process.Pid, syscall.SIGKILL) // it may have ended
		<-s.exited
		s.web = nil
	}
}

// Restart starts the server again on its port, with all that it had, and waits until it answers.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	log := must(os.Create(s.path("web.log")))(s.t)
	defer log.Close()
	web, exited := s.gitea("web"), make(chan struct{})
	web.Stdout, web.Stderr = log, log
	check(s.t, web.Start())
	s.web, s.exited = web, exited
	go func() {
		_ = web.Wait() // it is killed
		close(exited)
	}()
	Await(s.t, "Gitea's answer", func() bool {
		select {
		case <-exited:
			s.t.Fatalf("Gitea ended:\n%s", s.Log())
		default:
		}
		response, err := http.Get(s.URL + "/api/v1/version")
		return err == nil && response.Body.Close() == nil
	})
}

func (s *Server) client(options ...sdk.ClientOption) *sdk.Client {
	return must(sdk.NewClient(s.URL, append(options, sdk.SetGiteaVersion(""))...))(s.t)
}

// As returns a client that acts as a user.
func (s *Server) As(login string) *sdk.Client {
	return s.client(sdk.SetToken(s.adminToken), sdk.SetSudo(login))
}

func (s *Server) newToken(login string, scopes ...sdk.AccessTokenScope) string {
	options := sdk.CreateAccessTokenOption{Name: "test", Scopes: scopes}
	return Must(s.client(sdk.SetBasicAuth(login, password)).CreateAccessToken(options))(s.t).Token
}

// Await waits for something that Gitea does in the background, and of which it gives no other sign.
func Await(t testing.TB, what string, isDone func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !isDone(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T { return Must(value, nil, err) }

// Must returns what a call of the SDK gave, or fails the test.
func Must[T any](doc T, _ *sdk.Response, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return doc
	}
}
