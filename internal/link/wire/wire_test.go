package wire

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/transcript"
)

const testTimeout, pollInterval = 30 * time.Second, 5 * time.Millisecond

// fakeHost has one session, named open, and answers as its fields say.
type fakeHost struct {
	link.Host
	revoked, attached atomic.Bool
	read              func(context.Context) (link.Batch, error)
}

func (f *fakeHost) IsShared(session string) bool                 { return session == "open" && !f.revoked.Load() }
func (f *fakeHost) SetReviewersAttached(_ string, attached bool) { f.attached.Store(attached) }

func (f *fakeHost) AcquireLease(_ context.Context, request link.LeaseRequest) (link.LeaseResponse, error) {
	return link.LeaseResponse{Lease: link.Lease{Session: request.Session, Epoch: 7}}, nil
}

func (f *fakeHost) ReadEvents(ctx context.Context, _ link.ReadRequest) (link.Batch, error) {
	return f.read(ctx)
}

func (f *fakeHost) CallTool(_ context.Context, request link.ToolRequest) (link.ToolResult, error) {
	if request.Name == "huge" {
		return link.ToolResult{Text: strings.Repeat("x", maxMessageBytes)}, nil
	}
	return link.ToolResult{Text: request.Name}, nil
}

func (f *fakeHost) GetChanges(_ context.Context, request link.ChangesRequest) (link.Changes, error) {
	return link.Changes{Files: diff.CompareFiles([]diff.Input{{Path: request.EditedPaths[0], Status: diff.Added, After: "one\n"}})}, nil
}

func (f *fakeHost) RelayModelCall(context.Context, link.RelayRequest) (link.RelayReply, error) {
	return link.RelayReply{Reply: chat.Reply{Usage: chat.Usage{Output: -1}}}, nil
}

type fixture struct {
	hub   *Hub
	route Route
	key   Key
	host  *fakeHost
}

func newFixture(t *testing.T) *fixture {
	hub, err := NewHub(func(Identity) {})
	require.NoError(t, err)
	server := httptest.NewServer(hub)
	t.Cleanup(server.Close)
	return &fixture{hub: hub, route: Route{URL: server.URL, Certificates: []string{hub.Certificate()}}, key: NewKey(), host: &fakeHost{}}
}

func (f *fixture) connect(t *testing.T) (peer *Peer) {
	previous, _ := f.hub.FindPeer(Identity{"team", f.key.Public()})
	uplink, err := Dial(t.Context(), f.route, f.key, "team")
	require.NoError(t, err)
	go uplink.Serve(t.Context(), f.host)
	require.Eventually(t, func() bool {
		peer, _ = f.hub.FindPeer(Identity{"team", f.key.Public()})
		return peer != nil && peer != previous
	}, testTimeout, pollInterval)
	return peer
}

func mustAcquireLease(t *testing.T, peer *Peer) link.Lease {
	leaseResponse, err := peer.AcquireLease(t.Context(), link.LeaseRequest{Session: "open"})
	require.NoError(t, err)
	return leaseResponse.Lease
}

func TestGetChangesRequiresConsent(t *testing.T) {
	f := newFixture(t)
	peer := f.connect(t)
	request := link.ChangesRequest{Lease: mustAcquireLease(t, peer), EditedPaths: []string{"a.go"}}
	changes, err := peer.GetChanges(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, []diff.File{{Path: "a.go", Status: diff.Added, Hunks: []diff.Hunk{{OldLine: 1, NewLine: 1, Text: "+one\n"}}}}, changes.Files)
	f.host.revoked.Store(true)
	_, err = peer.GetChanges(t.Context(), request)
	assert.ErrorIs(t, err, link.ErrNoSession)
}

func TestFindPeerRequiresKeyAndNamespace(t *testing.T) {
	f := newFixture(t)
	f.connect(t)
	for _, identity := range []Identity{{"other", f.key.Public()}, {"team", NewKey().Public()}, {"team", ""}} {
		_, found := f.hub.FindPeer(identity)
		assert.False(t, found, "%v", identity)
	}
}

func TestDialTrustsOnlyListedCertificates(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	for _, trusted := range [][]string{nil, other.route.Certificates} {
		_, err := Dial(t.Context(), Route{URL: f.route.URL, Certificates: trusted}, f.key, "team")
		require.ErrorContains(t, err, "cannot authenticate")
	}
	assert.Zero(t, f.hub.Len())
	f.route.Certificates = append(other.route.Certificates, f.hub.Certificate())
	f.connect(t)
}

type sniffingConn struct {
	net.Conn
	seen *atomic.Bool
}

func (c sniffingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if strings.Contains(string(p[:n]), "a plain word") {
		c.seen.Store(true)
	}
	return n, err
}

func TestLinkIsEncrypted(t *testing.T) {
	f := newFixture(t)
	var seen atomic.Bool
	f.route.Dial = func(context.Context) (net.Conn, error) {
		conn, err := net.Dial("tcp", strings.TrimPrefix(f.route.URL, "http://"))
		return sniffingConn{conn, &seen}, err
	}
	peer := f.connect(t)
	result, err := peer.CallTool(t.Context(), link.ToolRequest{Lease: mustAcquireLease(t, peer), Name: "a plain word"})
	require.NoError(t, err)
	assert.Equal(t, "a plain word", result.Text)
	assert.False(t, seen.Load())
}

func TestHubRejectsOtherProtocolVersion(t *testing.T) {
	dialer := websocket.Dialer{Subprotocols: []string{"v0.link.wardcouncil.io"}}
	_, response, err := dialer.Dial(strings.Replace(newFixture(t).route.URL, "http", "ws", 1), nil)
	require.Error(t, err)
	assert.Equal(t, http.StatusBadRequest, response.StatusCode)
	body, _ := io.ReadAll(response.Body)
	assert.Contains(t, string(body), Protocol)
}

func TestUplinkRequiresConsentAndLease(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	peer := f.connect(t)
	_, err := peer.AcquireLease(ctx, link.LeaseRequest{Session: "private"})
	require.ErrorIs(t, err, link.ErrNoSession)
	_, err = peer.CallTool(ctx, link.ToolRequest{Lease: link.Lease{Session: "open", Epoch: 7}})
	require.ErrorIs(t, err, link.ErrFenced, "it has not attached")
	_, err = peer.call(ctx, method[string, bool]{name: "Shared"}, "open")
	require.ErrorContains(t, err, "does not know Shared")

	lease := mustAcquireLease(t, peer)
	next := f.connect(t)
	_, err = next.CallTool(ctx, link.ToolRequest{Lease: lease})
	require.ErrorIs(t, err, link.ErrFenced, "a lease is of one connection")
	_, err = peer.CallTool(ctx, link.ToolRequest{Lease: lease})
	require.Error(t, err, "the earlier connection has been closed")

	f.host.read = func(context.Context) (link.Batch, error) {
		f.host.revoked.Store(true)
		return link.Batch{Events: []transcript.Event{{Seq: 1}}, LastSeq: 1}, nil
	}
	_, err = next.ReadEvents(ctx, link.ReadRequest{Lease: mustAcquireLease(t, next)})
	require.ErrorIs(t, err, link.ErrNoSession, "consent ended while the call waited")
}

func TestPeerPropagatesCancellation(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	var ended atomic.Bool
	f.host.read = func(onHost context.Context) (link.Batch, error) {
		cancel()
		<-onHost.Done()
		ended.Store(true)
		return link.Batch{}, onHost.Err()
	}
	peer := f.connect(t)
	_, err := peer.ReadEvents(ctx, link.ReadRequest{Lease: mustAcquireLease(t, peer)})
	require.ErrorIs(t, err, context.Canceled)
	require.Eventually(t, ended.Load, testTimeout, pollInterval)
	mustAcquireLease(t, peer)
}

func TestUplinkDetachesOnReleaseOrDisconnect(t *testing.T) {
	f := newFixture(t)
	peer := f.connect(t)
	for _, detach := range []func(){func() { peer.Release("open") }, peer.disconnect} {
		mustAcquireLease(t, peer)
		assert.True(t, f.host.attached.Load())
		detach()
		require.Eventually(t, func() bool { return !f.host.attached.Load() }, testTimeout, pollInterval)
	}
}

func TestOversizedMessageFailsOnlyItsCall(t *testing.T) {
	peer := newFixture(t).connect(t)
	_, err := peer.CallTool(t.Context(), link.ToolRequest{Lease: mustAcquireLease(t, peer), Name: "huge"})
	require.ErrorContains(t, err, "over 16 MiB")
	mustAcquireLease(t, peer)
}

func TestPeerRejectsProtocolViolations(t *testing.T) {
	f := newFixture(t)
	batches := make(chan link.Batch, 1)
	f.host.read = func(context.Context) (link.Batch, error) { return <-batches, nil }
	peer := f.connect(t)
	lease := mustAcquireLease(t, peer)
	for _, batch := range []link.Batch{{LastSeq: 9}, {Events: []transcript.Event{{Seq: 5}}, LastSeq: 9}, {Events: []transcript.Event{{Seq: 7}, {Seq: 6}}, LastSeq: 9}} {
		batches <- batch
		_, err := peer.ReadEvents(t.Context(), link.ReadRequest{Lease: lease, AfterSeq: 5})
		require.ErrorIs(t, err, errProtocolViolation)
	}
	_, err := peer.RelayModelCall(t.Context(), link.RelayRequest{Lease: lease})
	require.ErrorIs(t, err, errProtocolViolation)
}

// pipeListener accepts in-memory connections, which let the fake clock of synctest advance while they are idle.
type pipeListener struct {
	connections chan net.Conn
	closed      <-chan struct{}
}

func (l pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.connections:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (pipeListener) Close() error { return nil }

func (pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// newInMemoryFixture is newFixture for a synctest bubble.
func newInMemoryFixture(t *testing.T) *fixture {
	hub, err := NewHub(func(Identity) {})
	require.NoError(t, err)
	listener := pipeListener{make(chan net.Conn), t.Context().Done()}
	go func() { _ = http.Serve(listener, hub) }()
	t.Cleanup(func() {
		time.Sleep(2 * idleTimeout) // lets the ping goroutines exit
	})
	dial := func(context.Context) (net.Conn, error) {
		client, server := net.Pipe()
		listener.connections <- server
		return client, nil
	}
	return &fixture{hub: hub, route: Route{URL: "http://127.0.0.1", Dial: dial, Certificates: []string{hub.Certificate()}}, key: NewKey(), host: &fakeHost{}}
}

func TestHubDisconnectsUnverifiedPeerOnMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newInMemoryFixture(t)
		uplink, err := Dial(t.Context(), f.route, f.key, "team")
		require.NoError(t, err)
		synctest.Wait()
		require.Equal(t, 1, f.hub.Len())
		require.NoError(t, uplink.stream.WriteObject(map[string]any{"id": 1, "result": "unsolicited"}))
		synctest.Wait()
		assert.Zero(t, f.hub.Len())
	})
}

func TestIdleLinkStaysOpenUntilPingsStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newInMemoryFixture(t)
		var isDropping atomic.Bool
		dial := f.route.Dial
		f.route.Dial = func(ctx context.Context) (net.Conn, error) {
			conn, err := dial(ctx)
			return lossyConn{conn, &isDropping}, err
		}
		peer := f.connect(t)
		time.Sleep(3 * idleTimeout)
		mustAcquireLease(t, peer)

		isDropping.Store(true)
		time.Sleep(idleTimeout + pingInterval)
		assert.Zero(t, f.hub.Len())
	})
}

// lossyConn discards all writes while isDropping is true.
type lossyConn struct {
	net.Conn
	isDropping *atomic.Bool
}

func (c lossyConn) Write(p []byte) (int, error) {
	if c.isDropping.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestLoadKeyPersistsKeyAndRejectsInvalidFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "host.key")
	created, err := LoadKey(path)
	require.NoError(t, err)
	loaded, err := LoadKey(path)
	require.NoError(t, err)
	assert.Equal(t, created.Public(), loaded.Public())
	require.NoError(t, os.WriteFile(path, []byte("not a key"), 0o600))
	_, err = LoadKey(path)
	require.ErrorContains(t, err, "contains no Ed25519 key")
}
