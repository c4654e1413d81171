package agents

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/google/renameio/v2"

	"github.com/wavedeck/wavedeck/internal/sandbox"
)

// The refresh token of a Claude or ChatGPT subscription works once. A sandbox that spent it would log the user out, so it
// gets a copy of the login without that token. wavedeck refreshes the user's own file, and then the copy.

// An object is a part of an agent's JSON file. Keys that wavedeck does not know are kept as they are.
type object map[string]json.RawMessage

func (o object) text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text)
	return text
}

// objectOf returns an empty object for anything that is not one.
func objectOf(encoded []byte) (o object) {
	if _ = json.Unmarshal(encoded, &o); o == nil {
		return object{}
	}
	return o
}

func (o object) object(key string) object { return objectOf(o[key]) }

func (o object) set(key string, value any) { o[key], _ = json.Marshal(value) }

// A loginFile is where an agent keeps its subscriptions.
type loginFile struct {
	path   string
	lock   string            // the folder that the agent makes while it refreshes
	issuer map[string]issuer // by the key of each subscription
	// These are keys in a subscription. With no expires, the access token is a JWT that tells.
	access, refresh, expires string
	refreshedAt              string // a key of the file
	withheld                 string // a key of the file, which has logins to other services
}

// An issuer is the OAuth server of a subscription, and the public ID that the agent has there.
type issuer struct{ url, client string }

func loginFileOf(agent string) loginFile {
	claude := issuer{"https://platform.claude.com/v1/oauth/token", "9d1c250a-e61b-44d9-88ed-5944d1962f5e"}
	chatGPT := issuer{cmp.Or(os.Getenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE"), "https://auth.openai.com/oauth/token"), "app_EMoamEEZ73f0CkXaXp7hrann"}
	f := loginFile{access: "access", refresh: "refresh", expires: "expires"}
	switch agent {
	case "claude":
		return loginFile{
			path: filepath.Join(claudeHome(), ".credentials.json"), lock: filepath.Join(claudeHome(), ".oauth_refresh.lock"),
			issuer: map[string]issuer{"claudeAiOauth": claude}, access: "accessToken", refresh: "refreshToken", expires: "expiresAt",
			withheld: "mcpOAuth",
		}
	case "codex":
		f = loginFile{
			path: filepath.Join(codexHome(), "auth.json"), issuer: map[string]issuer{"tokens": chatGPT},
			access: "access_token", refresh: "refresh_token", refreshedAt: "last_refresh",
		}
	case "pi":
		f.path = filepath.Join(piHome(), "auth.json")
		f.issuer = map[string]issuer{"anthropic": claude, "openai-codex": chatGPT}
	case "opencode", "kilo":
		f.path = filepath.Join(configDir("XDG_DATA_HOME", ".local/share"), agent, "auth.json")
		f.issuer = map[string]issuer{"anthropic": claude, "openai": chatGPT}
	}
	f.lock = f.path + ".lock"
	return f
}

// refreshAhead is longer than the five minutes at which the agents would try it themselves.
const refreshAhead = 15 * time.Minute

var renewEvery = 10 * time.Second

// KeepLogin keeps the agent logged in, if it has folders of its own. Call it before the agent starts. stop waits for a
// refresh that has begun: if the process ended first, the user would be left with a spent token.
func (h Home) KeepLogin(ctx context.Context, agent string) (stop func()) {
	k := &loginKeeper{loginFile: loginFileOf(agent), root: h.Root, refused: map[string]bool{}}
	if h.Root == "" || k.path == "" {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	renew := func() {
		if err := k.renew(ctx); err != nil {
			log.Printf("the login of %s: %v", agent, err)
		}
	}
	// A refresh by another worker may end the old access token, so the copy must follow at once.
	var changes <-chan fsnotify.Event
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		context.AfterFunc(ctx, func() { watcher.Close() })
		if path, err := filepath.EvalSymlinks(k.path); err == nil && watcher.Add(filepath.Dir(path)) == nil {
			changes = watcher.Events
		}
	}
	renew()
	var keeping sync.WaitGroup
	keeping.Go(func() {
		for tick := time.Tick(renewEvery); ctx.Err() == nil; {
			select {
			case <-tick:
				renew()
			case change := <-changes:
				if filepath.Base(change.Name) == filepath.Base(k.path) {
					_ = k.copy() // the file may be half written, and then another event follows
				}
			case <-ctx.Done():
			}
		}
	})
	return func() { cancel(); keeping.Wait() }
}

type loginKeeper struct {
	loginFile
	root    string
	refused map[string]bool // refresh tokens that are not to be tried again
	copied  []byte
}

func (f loginFile) read() (file object, err error) {
	content, err := os.ReadFile(f.path)
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	return file, err
}

func (k *loginKeeper) renew(ctx context.Context) error {
	file, err := k.read()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for key := range k.issuer {
		if k.isDue(file.object(key)) {
			err = errors.Join(err, k.refreshUnderLock(ctx, key))
		}
	}
	return errors.Join(err, k.copy())
}

func (k *loginKeeper) isDue(subscription object) bool {
	var millis float64
	if _ = json.Unmarshal(subscription[k.expires], &millis); k.expires == "" {
		var claims struct{ Exp float64 }
		payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(subscription.text(k.access)+".", ".")[1])
		_ = json.Unmarshal(payload, &claims)
		millis = claims.Exp * 1000
	}
	token := subscription.text(k.refresh)
	return token != "" && !k.refused[token] && millis != 0 && time.Until(time.UnixMilli(int64(millis))) < refreshAhead
}

// copy gives the sandbox the login as it is now.
func (k *loginKeeper) copy() error {
	file, err := k.read()
	if err != nil || file == nil {
		return err
	}
	for key := range k.issuer {
		if subscription := file.object(key); subscription[k.refresh] != nil {
			subscription.set(k.refresh, "")
			file.set(key, subscription)
		}
	}
	delete(file, k.withheld)
	content, err := json.Marshal(file)
	if err != nil || bytes.Equal(content, k.copied) {
		return err
	}
	// The sandbox can put a link in the file's place, which a rename replaces, but not in that of its folder.
	own := filepath.Join(k.root, k.path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(own), 0o700), renameio.WriteFile(own, content, 0o600)); err != nil {
		return err
	}
	k.copied = content
	return nil
}

func (k *loginKeeper) refreshUnderLock(ctx context.Context, key string) error {
	unlock, err := lockByFolder(ctx, k.lock)
	if err != nil {
		return err
	}
	defer unlock()
	file, err := k.read()
	subscription := file.object(key)
	if err != nil || !k.isDue(subscription) { // whoever had the lock has refreshed it
		return err
	}
	path, err := filepath.EvalSymlinks(k.path)
	if err != nil {
		return err
	}
	// No token is spent unless there is a place for the new one.
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	token := subscription.text(k.refresh)
	granted, err := k.issuer[key].exchange(context.WithoutCancel(ctx), token)
	if k.refused[token] = errors.Is(err, errLoggedOut); err != nil {
		return err
	}
	subscription.set(k.access, granted.Access)
	subscription.set(k.refresh, cmp.Or(granted.Refresh, token))
	if k.expires != "" {
		subscription.set(k.expires, time.Now().Add(time.Duration(cmp.Or(granted.Seconds, 3600))*time.Second).UnixMilli())
	}
	if granted.ID != "" && subscription["id_token"] != nil {
		subscription.set("id_token", granted.ID)
	}
	if now, err := k.read(); err == nil && now != nil { // the agent may have saved something else meanwhile
		file = now
	}
	file.set(key, subscription)
	if k.refreshedAt != "" {
		file.set(k.refreshedAt, time.Now().UTC())
	}
	if err := json.NewEncoder(pending).Encode(file); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

var errLoggedOut = errors.New("it cannot be refreshed; log in again, outside the sandbox")

type tokens struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	ID      string `json:"id_token"`
	Seconds int64  `json:"expires_in"`
}

func (i issuer) exchange(ctx context.Context, refreshToken string) (granted tokens, err error) {
	body, _ := json.Marshal(map[string]string{"grant_type": "refresh_token", "refresh_token": refreshToken, "client_id": i.client})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, i.url, bytes.NewReader(body))
	if err != nil {
		return granted, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := (&http.Client{Transport: sandbox.UsersTransport(), Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return granted, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusUnauthorized {
		return granted, errLoggedOut
	}
	if json.NewDecoder(response.Body).Decode(&granted) != nil || granted.Access == "" {
		return granted, fmt.Errorf("%s gave no token: %s", i.url, response.Status)
	}
	return granted, nil
}

// lockByFolder takes a lock as the agents do. Its holder keeps the folder's time fresh, so an old one was left by a kill.
func lockByFolder(ctx context.Context, folder string) (unlock func(), err error) {
	// wavedeck's processes also take turns by flock. Two could otherwise both find the folder old, and both take it.
	parent, err := os.Open(filepath.Dir(folder))
	if err != nil {
		return nil, err
	}
	for err = fs.ErrExist; errors.Is(err, fs.ErrExist); {
		if !errors.Is(syscall.Flock(int(parent.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			if err = takeFolder(folder); !errors.Is(err, fs.ErrExist) {
				break
			}
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	if err != nil {
		parent.Close()
		return nil, err
	}
	released := make(chan struct{})
	go func() {
		for tick := time.Tick(2 * time.Second); ; {
			select {
			case now := <-tick:
				_ = os.Chtimes(folder, now, now)
			case <-released:
				return
			}
		}
	}()
	return func() {
		close(released)
		_, _ = os.Remove(folder), parent.Close()
	}, nil
}

func takeFolder(folder string) error {
	if info, err := os.Stat(folder); err == nil && time.Since(info.ModTime()) > time.Minute {
		if err := os.Remove(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove the old lock %s: %s", folder, err.Error()) // "not empty" would pass for fs.ErrExist
		}
	}
	return os.Mkdir(folder, 0o700)
}
