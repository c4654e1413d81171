package linker

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/wavedeck/wavedeck/internal/apperr"
	"github.com/wavedeck/wavedeck/internal/link"
	"github.com/wavedeck/wavedeck/internal/settings"
	"github.com/wavedeck/wavedeck/internal/text"
	"github.com/wavedeck/wavedeck/panes/machine"
)

const (
	// greetingTimeout bounds a login. ssh gives up on a machine that does not answer sooner than this.
	greetingTimeout = 14 * time.Second
	// installTimeout bounds sending the binary, and starting it.
	installTimeout = 10 * time.Minute
)

// A connection is a session with wavedeck on a machine, over the pipe of ssh or kubectl.
type connection struct {
	*link.Session
	settings  settings.Machine
	transport machine.Transport
	pipe      *pipe
}

// A pipe is the standard streams of the program that leads to a machine.
type pipe struct {
	io.Writer
	out     *bufio.Reader
	stderr  lastLines
	heardAt atomic.Pointer[time.Time]
	end     func() // kills the program, and waits for it
}

func (p *pipe) Read(into []byte) (int, error) {
	n, err := p.out.Read(into)
	if n > 0 {
		p.heardAt.Store(new(time.Now()))
	}
	return n, err
}

func (p *pipe) Close() error {
	p.end()
	return nil
}

// lastLines keeps the end of what is written to it.
type lastLines struct{ kept []byte }

func (l *lastLines) Write(data []byte) (int, error) {
	l.kept = append(l.kept, data...)
	l.kept = l.kept[max(0, len(l.kept)-2000):]
	return len(data), nil
}

func (l *lastLines) String() string {
	lines := strings.FieldsFunc(string(l.kept), func(r rune) bool { return r == '\n' || r == '\r' })
	return text.Escape(text.Clip(strings.Join(lines[max(0, len(lines)-3):], "; "), 500))
}

func openPipe(argv []string) (*pipe, error) {
	cmd, p := exec.Command(argv[0], argv[1:]...), &pipe{}
	// With no terminal, nothing that the program starts can prompt.
	cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = &p.stderr, 100*time.Millisecond, &syscall.SysProcAttr{Setsid: true}
	theirIn, in, inErr := os.Pipe()
	out, theirOut, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout = theirIn, theirOut
	err := cmd.Start()
	_, _ = theirIn.Close(), theirOut.Close()
	if err != nil {
		_, _ = in.Close(), out.Close()
		return nil, apperr.Errorf("%w", err).WithKind(apperr.Machine).WithHint("install %s", argv[0])
	}
	p.Writer, p.out = in, bufio.NewReaderSize(out, 64<<10)
	p.heardAt.Store(new(time.Now()))
	p.end = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group has the ssh of a jump host too
		_, _, _ = in.Close(), out.Close(), cmd.Wait()
	})
	return p, nil
}

// connect logs in, sends the binary if the machine lacks it, and starts that.
func connect(ctx context.Context, m settings.Machine, transports []machine.Transport) (*connection, error) {
	l, err := logInByAny(ctx, m, transports)
	if err != nil {
		return nil, err
	}
	p, transport := l.pipe, l.transport
	defer context.AfterFunc(ctx, p.end)()
	transport.Bin, err = p.startWavedeck(m, l.system)
	if errors.Is(err, errNoAnswer) {
		err = p.endAndExplain(m, transport.Bin != "")
	}
	c := &connection{settings: m, transport: transport, pipe: p}
	if err == nil {
		c.Session, err = link.NewSession(p, true)
	}
	if err != nil {
		p.end()
		return nil, err
	}
	return c, nil
}

var errNoAnswer = errors.New("no answer")

// installScript is read by sh, which may read ahead. So nothing follows it until it has said that it is ready for more.
// A binary gets its name only once it is whole, and checks its own hash each time that it starts.
const installScript = `{ umask=$(umask); umask 077; bin="$HOME/.wavedeck/bin/%[2]s"; mkdir -p "${bin%%/*}" || exit
if [ ! -x "$bin" ]; then
  echo; echo %[1]ssend
  head -c %[3]d >"$bin.$$" && [ $(wc -c <"$bin.$$") -eq %[3]d ] && chmod 700 "$bin.$$" && mv "$bin.$$" "$bin" || { rm -f "$bin.$$"; exit; }
fi
umask "$umask"; printf '\n%%s\n' "%[1]s$bin"; exec "$bin" %[4]s serve; }
`

// startWavedeck returns the path of the binary on the machine. It does so with an error too, if that does not start.
func (p *pipe) startWavedeck(m settings.Machine, system string) (bin string, err error) {
	binary, err := binaryFor(m, system)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(p, installScript, link.Mark, fmt.Sprintf("%x", sha256.Sum256(binary)), len(binary), machine.Verb)
	if bin, err = p.answer(greetingTimeout); bin == "send" {
		go func() { _, _ = p.Write(binary) }() // a failure shows as the lack of an answer
		bin, err = p.answer(installTimeout)
	}
	if err == nil {
		_, err = p.answer(2 * greetingTimeout)
	}
	return bin, err
}

// answer returns the rest of the next line that begins with the mark.
func (p *pipe) answer(timeout time.Duration) (string, error) {
	defer time.AfterFunc(timeout, p.end).Stop()
	for {
		line, err := p.out.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", errNoAnswer
		}
		if rest, found := strings.CutPrefix(string(line), link.Mark); found {
			p.heardAt.Store(new(time.Now()))
			return strings.TrimSuffix(rest, "\n"), nil
		}
	}
}

// binaryFor reads the wavedeck to send to a machine, whose "uname -sm" is system.
func binaryFor(m settings.Machine, system string) ([]byte, error) {
	kernel, processor, _ := strings.Cut(strings.ToLower(system), " ")
	architecture := cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[processor], processor)
	if strings.Contains(system, "/") {
		return nil, apperr.Errorf("machine %q calls its system %s", m.Name, text.Quote(system)).WithKind(apperr.Machine)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if kernel != runtime.GOOS || architecture != runtime.GOARCH {
		self = filepath.Join(filepath.Dir(self), "wavedeck-"+kernel+"-"+architecture) // see ledger.linkOtherBuilds
	}
	path := cmp.Or(m.Binary, self)
	build := fmt.Sprintf(`run "CGO_ENABLED=0 GOOS=%s GOARCH=%s go build ./cmd/wavedeck" in wavedeck's source, `+
		"and name the result as binary under [machines.%s]", text.Escape(kernel), text.Escape(architecture), m.Name)
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return nil, apperr.Errorf("machine %q is %s, and its binary cannot be read: %w", m.Name, text.Escape(system), err).WithKind(apperr.Machine).WithHint("%s", build)
	}
	built := map[string]string{}
	for _, setting := range info.Settings {
		built[setting.Key] = setting.Value
	}
	if built["GOOS"] != kernel || built["GOARCH"] != architecture {
		return nil, apperr.Errorf("machine %q is %s, and %s is for %s/%s", m.Name, text.Escape(system), path, built["GOOS"], built["GOARCH"]).
			WithKind(apperr.Machine).WithHint("%s", build)
	}
	return os.ReadFile(path)
}

// endAndExplain ends ssh or kubectl. By what that printed last, it tells a machine that is away from one that refuses.
func (p *pipe) endAndExplain(m settings.Machine, hasBinary bool) error {
	p.end()
	said := cmp.Or(p.stderr.String(), "it does not answer")
	refusal := apperr.Errorf("machine %q refuses: %s", m.Name, said).WithKind(apperr.Machine)
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
	}
	switch {
	case has("Host key verification failed"):
		return refusal.WithHint(`run "ssh %s" once, and check its host key`, m.SSH)
	case has("Permission denied (", "Too many authentication failures"):
		return refusal.WithHint(`"ssh -o BatchMode=yes %s true" must work; add your key to ssh-agent, or open a ControlMaster`, m.SSH)
	case hasBinary && has("GLIBC", "not found", "Exec format", "Permission denied"):
		return refusal.WithHint("wavedeck does not start there; build it with CGO_ENABLED=0, and see that the home folder allows programs")
	case has("Forbidden", "No space left", "Read-only file system", "Permission denied", "quota exceeded"):
		return refusal
	}
	return link.Unreachable(m.Name, said)
}

// target addresses a call straight to the machine.
func (c *connection) target(worker string) link.Target {
	return link.Target{Machine: c.settings.Name, Worker: worker, Open: func(context.Context) (net.Conn, error) {
		stream, err := c.OpenStream()
		if err != nil {
			return nil, link.Unreachable(c.settings.Name, "the link was lost")
		}
		return stream, nil
	}}
}

// headStart is how long a transport is the only one tried. A live ControlMaster answers far sooner.
const headStart = 3 * time.Second

// A login is sh on a machine, waiting for its next command.
type login struct {
	*pipe
	transport machine.Transport
	system    string // what "uname -sm" prints there
}

// logInByAny returns the first login that works. A transport is tried only while those before it are silent. The error is
// that of the first: if the machine refuses a new login, a master that is only slow or cut off may yet answer.
func logInByAny(ctx context.Context, m settings.Machine, transports []machine.Transport) (login, error) {
	if len(transports) == 1 {
		return logIn(ctx, m, transports[0])
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	other := make(chan login, 1)
	second := time.AfterFunc(headStart, func() {
		l, err := logInByAny(ctx, m, transports[1:])
		if err == nil {
			cancel()
		}
		other <- l
	})
	first, err := logIn(ctx, m, transports[0])
	if second.Stop() {
		return first, err
	}
	if err == nil {
		cancel()
	}
	switch l := <-other; {
	case l.pipe == nil:
	case err != nil:
		return l, nil
	default:
		l.end()
	}
	return first, err
}

// logIn returns a login that outlives ctx.
func logIn(ctx context.Context, m settings.Machine, transport machine.Transport) (login, error) {
	p, err := openPipe(append(slices.Clone(transport.Plain), "exec sh"))
	if err != nil {
		return login{}, err
	}
	keep := context.AfterFunc(ctx, p.end)
	fmt.Fprintf(p, "echo; echo %s$(uname -sm)\n", link.Mark)
	system, err := p.answer(greetingTimeout)
	if !keep() || err != nil {
		return login{}, p.endAndExplain(m, false)
	}
	return login{p, transport, system}, nil
}

// transportNow returns the transport for one more command. A master may have come, or died, since the connection was made.
func (c *connection) transportNow(ctx context.Context) (machine.Transport, error) {
	if c.settings.IsCluster() {
		return c.transport, nil
	}
	transports := sshTransports(ctx, c.settings.SSH)
	transport := transports[0]
	if len(transports) > 1 {
		l, err := logInByAny(ctx, c.settings, transports)
		if err != nil {
			return transport, err
		}
		l.end()
		transport = l.transport
	}
	transport.Bin = c.transport.Bin
	return transport, nil
}
