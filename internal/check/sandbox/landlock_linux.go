package sandbox

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/paths"
)

// The first Landlock ABI version that has each feature. Version 1 forbids renaming across directories, which builds need.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiTCP         = 4
	abiScopes      = 6
	abiUnixSockets = 9
)

const (
	ruleNetPort = 2
	// Landlock filters connections by port, not by address. Denying the well-known ports blocks HTTP, HTTPS and SSH.
	firstAllowedPort = 1024

	fileAccess  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	writeAccess = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
)

// getLandlockABI returns 0 if the kernel has no Landlock.
func getLandlockABI() uintptr {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return version
}

func describeLandlockNetwork() []string {
	sentences := []string{"It CAN reach the network, except for TCP ports below 1024, such as those of HTTP, HTTPS and SSH."}
	if getLandlockABI() < abiTCP {
		sentences = []string{"It CAN reach the network."}
	}
	if getLandlockABI() < abiUnixSockets {
		sentences = append(sentences, "It CAN connect to local sockets, including Ward's.")
	}
	return sentences
}

// applyLandlock restricts the calling thread, and gives the command a private temporary directory.
func applyLandlock(message *request) error {
	profile, abi := message.Command.Profile, getLandlockABI()
	if abi < abiRefer {
		return fmt.Errorf("Landlock ABI version is %d, expected at least %d", abi, abiRefer)
	}
	var read, write uint64 = unix.LANDLOCK_ACCESS_FS_READ_FILE, writeAccess
	if abi >= abiTruncate {
		write |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= abiUnixSockets {
		read |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: read | write}
	if abi >= abiTCP && !profile.Network {
		attributes.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if abi >= abiScopes {
		attributes.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0) //nolint:gosec // the system call's ABI
	if errno != 0 {
		return errno
	}
	set := ruleset(fd)

	// Where the shared temporary directory has a restricted descendant, no file can be created directly in it.
	if profile.PrivateDir != "" {
		temp := filepath.Join(profile.PrivateDir, "tmp")
		if err := os.MkdirAll(temp, 0o700); err != nil {
			return err
		}
		profile.Rules = append(profile.Rules, Rule{Path: temp, Access: Writable})
		javaOptions := strings.TrimSpace(Environment(message.Command.Env).Get("JAVA_TOOL_OPTIONS") + " -Djava.io.tmpdir=" + temp)
		message.Command.Env = Environment(message.Command.Env).With("TMPDIR="+temp, "JAVA_TOOL_OPTIONS="+javaOptions)
	}
	rules := slices.DeleteFunc(profile.listEffectiveRules(), func(r Rule) bool { return !paths.Exists(r.Path) })
	var hidden, unwritable []string
	for _, rule := range rules {
		if rule.Access == Hidden {
			hidden = append(hidden, rule.Path)
		}
		if rule.Access != Writable {
			unwritable = append(unwritable, rule.Path)
		}
	}
	errs := []error{set.allowTree("/", read, hidden), set.allowTree("/dev", unix.LANDLOCK_ACCESS_FS_WRITE_FILE, nil)}
	for _, rule := range rules {
		if rule.Access != Hidden {
			errs = append(errs, set.allowTree(rule.Path, read, hidden))
		}
		// Excluding .git in the same way would stop a check from creating any file at the workspace's top level.
		if info, err := os.Stat(rule.Path); rule.Access == Writable && err == nil && info.Mode()&os.ModeSticky != 0 {
			errs = append(errs, set.allowTree(rule.Path, write, unwritable))
		} else if rule.Access == Writable {
			errs = append(errs, set.allowTree(rule.Path, write, hidden))
		}
	}
	if attributes.Handled_access_net != 0 {
		errs = append(errs, set.allowPorts(message.LoopbackAddresses))
	}
	if err := errors.Join(append(errs, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))...); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// ruleset is the file descriptor of a Landlock ruleset.
type ruleset uintptr

// allowTree grants access under path, except under the descendants in excluded. Landlock has no deny rules, so a directory
// with such a descendant is replaced by its entries.
func (r ruleset) allowTree(path string, access uint64, excluded []string) error {
	if slices.ContainsFunc(excluded, func(name string) bool { return name != path && paths.Contains(path, name) }) {
		entries, _ := os.ReadDir(path) // what cannot be listed stays denied
		var errs []error
		for _, entry := range entries {
			if child := filepath.Join(path, entry.Name()); entry.Type()&os.ModeSymlink == 0 && !slices.Contains(excluded, child) {
				errs = append(errs, r.allowTree(child, access, excluded))
			}
		}
		return errors.Join(errs...)
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil //nolint:nilerr // it was deleted, or is inaccessible anyway
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}                                        //nolint:gosec // a file descriptor fits
	if err := r.addRule(unix.LANDLOCK_RULE_PATH_BENEATH, unsafe.Pointer(&rule)); err != nil && !errors.Is(err, unix.EBADFD) { //nolint:gosec // the system call's ABI
		return fmt.Errorf("allow %s: %w", path, err)
	}
	return nil
}

// allowPorts allows connections to the ports of loopbackAddresses, and to any that a test's own server may listen on.
func (r ruleset) allowPorts(loopbackAddresses []string) error {
	var ports []uint64
	for _, address := range loopbackAddresses {
		ports = append(ports, uint64(netip.MustParseAddrPort(address).Port()))
	}
	for port := uint64(firstAllowedPort); port <= math.MaxUint16; port++ {
		ports = append(ports, port)
	}
	for _, port := range ports {
		rule := [2]uint64{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, port}
		if err := r.addRule(ruleNetPort, unsafe.Pointer(&rule)); err != nil { //nolint:gosec // the system call's ABI
			return fmt.Errorf("allow port %d: %w", port, err)
		}
	}
	return nil
}

func (r ruleset) addRule(kind uintptr, rule unsafe.Pointer) error {
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r), kind, uintptr(rule), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
