package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// A network namespace has its own loopback interface. So that a check still reaches the host's loopback services, such as a
// database, the supervisor listens on their addresses inside the namespace and passes the listeners to Run, which proxies them.

// listLoopbackAddresses returns the loopback addresses at which TCP servers listen.
func listLoopbackAddresses() []string {
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	ipv4, _ := system.NetTCP()  //nolint:staticcheck // the replacement needs a netlink library
	ipv6, _ := system.NetTCP6() //nolint:staticcheck // as above; the file is absent without IPv6
	var addresses []string
	for _, socket := range slices.Concat(ipv4, ipv6) {
		if socket.St != unix.BPF_TCP_LISTEN {
			continue
		}
		port := strconv.FormatUint(socket.LocalPort, 10)
		if socket.LocalAddr.IsLoopback() {
			addresses = append(addresses, net.JoinHostPort(socket.LocalAddr.String(), port))
		} else if socket.LocalAddr.IsUnspecified() {
			addresses = append(addresses, "127.0.0.1:"+port)
			if socket.LocalAddr.To4() == nil {
				addresses = append(addresses, "[::1]:"+port)
			}
		}
	}
	return addresses
}

// setUpLoopback enables the namespace's loopback interface, and sends a listener for each of addresses to listenersFD.
func setUpLoopback(addresses []string) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	loopback, _ := unix.NewIfreq("lo") // the name is short enough
	loopback.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	if err := errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback), unix.Close(socket)); err != nil {
		return err
	}
	for _, address := range addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			continue // a duplicate, or an address family that is disabled
		}
		rawListener, err := listener.(*net.TCPListener).SyscallConn()
		if err == nil {
			_ = rawListener.Control(func(fd uintptr) { err = unix.Sendmsg(listenersFD, []byte{0}, unix.UnixRights(int(fd)), nil, 0) }) // it is open
		}
		if err := errors.Join(err, listener.Close()); err != nil {
			return err
		}
	}
	return nil
}

// forwardLoopback sets supervisorSocket, and until release is called proxies each listener that arrives on it.
func forwardLoopback(supervisorSocket **os.File) (release func(), err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	remote := os.NewFile(uintptr(pair[1]), "listeners")
	*supervisorSocket = remote
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() {
		defer func() { _ = unix.Close(pair[0]) }()
		for {
			control := make([]byte, unix.CmsgSpace(4))
			_, size, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
			if errors.Is(err, unix.EINTR) {
				continue
			}
			messages, _ := unix.ParseSocketControlMessage(control[:size])
			if len(messages) == 0 {
				return
			}
			fds, _ := unix.ParseUnixRights(&messages[0])
			for _, fd := range fds {
				group.Go(func() { proxyListener(ctx, os.NewFile(uintptr(fd), "listener")) })
			}
		}
	})
	return func() {
		cancel()
		closeFiles(remote)
		group.Wait()
	}, nil
}

func proxyListener(ctx context.Context, file *os.File) {
	listener, err := net.FileListener(file)
	closeFiles(file)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go proxyConnection(ctx, client.(*net.TCPConn), listener.Addr().String())
	}
}

func proxyConnection(ctx context.Context, client *net.TCPConn, address string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	var group sync.WaitGroup
	for _, ends := range [][2]*net.TCPConn{{client, server.(*net.TCPConn)}, {server.(*net.TCPConn), client}} {
		group.Go(func() {
			_, _ = io.Copy(ends[0], ends[1]) // either peer sees an error as the end of the stream
			_ = ends[0].CloseWrite()
		})
	}
	group.Wait()
}
