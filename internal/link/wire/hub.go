package wire

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"net/http"
	"slices"
	"sync"

	"github.com/gorilla/websocket"
)

// maxUnverifiedPeers bounds the connections whose key no Session has named yet. Beyond it, the oldest is disconnected.
const maxUnverifiedPeers = 2048

// Hub is the manager's end of its hosts' links. Any host can connect, but receives no request until a Session names its key.
type Hub struct {
	config *tls.Config
	// onChange is called when a host connects or disconnects.
	onChange func(Identity)

	mu              sync.Mutex
	peers           map[Identity]*Peer
	unverifiedPeers []*Peer
}

// NewHub returns a hub with a key of its own, which never leaves its memory.
func NewHub(onChange func(Identity)) (*Hub, error) {
	certificate, err := NewKey().createCertificate(managerName)
	return &Hub{onChange: onChange, peers: map[Identity]*Peer{}, config: &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate},
		ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true,
	}}, err
}

// Certificate returns the certificate with which hosts authenticate this hub, in PEM.
func (h *Hub) Certificate() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.config.Certificates[0].Certificate[0]}))
}

// FindPeer returns the link to a host, if this hub has it. The identity must come from a Session.
func (h *Hub) FindPeer(identity Identity) (*Peer, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	peer, found := h.peers[identity]
	if found && peer.stream.limit.Swap(maxMessageBytes) == 0 {
		h.removeUnverifiedPeer(peer)
	}
	return peer, found
}

// Len counts the hosts that are connected.
func (h *Hub) Len() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.peers)
}

// ServeHTTP serves one link, until it fails or the request's context ends.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !slices.Contains(websocket.Subprotocols(r), Protocol) {
		http.Error(w, "this manager speaks "+Protocol+": run the same release of Ward on both ends", http.StatusBadRequest)
		return
	}
	socket, err := (&websocket.Upgrader{Subprotocols: []string{Protocol}}).Upgrade(w, r, nil)
	if err != nil {
		return // the upgrader has answered
	}
	defer func() { _ = socket.Close() }()
	conn := tls.Server(newTunnel(socket), h.config)
	handshake, cancel := context.WithTimeout(r.Context(), handshakeTimeout)
	defer cancel()
	if conn.HandshakeContext(handshake) != nil {
		return
	}
	identity, err := parseIdentity(conn.ConnectionState())
	if err != nil {
		return
	}
	peer := newPeer(r.Context(), conn)
	h.addPeer(identity, peer)
	h.onChange(identity)
	<-peer.conn.DisconnectNotify()
	h.removePeer(identity, peer)
	h.onChange(identity)
}

func (h *Hub) addPeer(identity Identity, peer *Peer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if previous := h.peers[identity]; previous != nil {
		previous.disconnect()
	}
	h.peers[identity], h.unverifiedPeers = peer, append(h.unverifiedPeers, peer)
	if len(h.unverifiedPeers) > maxUnverifiedPeers {
		h.unverifiedPeers[0].disconnect()
		h.removeUnverifiedPeer(h.unverifiedPeers[0])
	}
}

func (h *Hub) removePeer(identity Identity, peer *Peer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.peers[identity] == peer {
		delete(h.peers, identity)
	}
	h.removeUnverifiedPeer(peer)
}

func (h *Hub) removeUnverifiedPeer(peer *Peer) {
	h.unverifiedPeers = slices.DeleteFunc(h.unverifiedPeers, func(p *Peer) bool { return p == peer })
}
