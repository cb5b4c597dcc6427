package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/paths"
)

// rootCapabilities are those that root keeps, so that it can use the files of other users as it does outside the sandbox.
var rootCapabilities = []uintptr{unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_NET_BIND_SERVICE}

// requestNamespaces makes a process start in new namespaces, with its own user ID and the capabilities to set them up.
func requestNamespaces(attributes *syscall.SysProcAttr, shareNetwork bool) {
	attributes.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if !shareNetwork {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE}
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	if os.Geteuid() == 0 {
		attributes.UidMappings, attributes.GidMappings = readIdentityMapping("/proc/self/uid_map"), readIdentityMapping("/proc/self/gid_map")
	}
}

// readIdentityMapping maps each ID that is valid in the current user namespace to itself.
func readIdentityMapping(mapFile string) []syscall.SysProcIDMap {
	var mappings []syscall.SysProcIDMap
	content, _ := os.ReadFile(mapFile) // with no mapping, the probe fails
	for line := range strings.Lines(string(content)) {
		var id, parentID, size int
		if _, err := fmt.Sscan(line, &id, &parentID, &size); err == nil {
			mappings = append(mappings, syscall.SysProcIDMap{ContainerID: id, HostID: id, Size: size})
		}
	}
	return mappings
}

// setUpNamespaces runs in the supervisor, which is the first process of its namespaces.
func setUpNamespaces(message request) error {
	profile := message.Command.Profile
	if !profile.Network {
		if err := setUpLoopback(message.LoopbackAddresses); err != nil {
			return fmt.Errorf("set up loopback: %w", err)
		}
	}
	if err := applyMounts(profile); err != nil {
		return err
	}
	return dropCapabilities()
}

// mount is a Rule, and the detached mount that implements it. treeFD is -1 for a hidden directory.
type mount struct {
	Rule
	treeFD int
	isDir  bool
}

func applyMounts(profile Profile) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	// Every source is opened first, while it is still visible and writable.
	var mounts []mount
	for _, rule := range profile.listEffectiveRules() {
		source := rule.Source
		if source == "" {
			source = rule.Path
		}
		info, err := os.Stat(source)
		if err != nil {
			continue // the command cannot reach it either
		}
		treeFD, err := openMount(rule.Access, source, info.IsDir(), profile.PrivateDir)
		if err != nil {
			return fmt.Errorf("prepare a mount of %s: %w", source, err)
		}
		mounts = append(mounts, mount{rule, treeFD, info.IsDir()})
	}
	if err := makeReadOnly(unix.AT_FDCWD, "/", unix.AT_RECURSIVE); err != nil {
		return fmt.Errorf("make / read-only: %w", err)
	}
	for i, m := range mounts {
		if err := attachMount(m, mounts[i+1:]); err != nil {
			return fmt.Errorf("mount %s: %w", m.Path, err)
		}
	}
	// A new /proc shows no process outside the sandbox, and so not its environment or its view of the files.
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC|unix.MS_RDONLY, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	return nil
}

func openMount(access Access, source string, isDir bool, privateDir string) (treeFD int, err error) {
	isNpmrc := filepath.Base(source) == ".npmrc"
	switch {
	case access == Hidden && isDir:
		return -1, nil
	case access == Hidden:
		source = os.DevNull
	case access == CopyOnWrite:
		if source, err = mountOverlay(source, privateDir); err != nil {
			return -1, err
		}
	}
	treeFD, err = unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	switch {
	case err != nil:
	case access == ReadOnly:
		err = makeReadOnly(treeFD, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	case access == Hidden && !isNpmrc: // opening it then fails. Yarn stops at that, so .npmrc is empty instead
		err = unix.MountSetattr(treeFD, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_RDONLY})
	}
	return treeFD, err
}

// mountOverlay mounts a writable view of lower under privateDir, and returns its path.
func mountOverlay(lower, privateDir string) (string, error) {
	dir, err := os.MkdirTemp(privateDir, "overlay-")
	if err != nil {
		return "", err
	}
	// Relative names need no escaping in the mount options.
	err = errors.Join(os.Chdir(dir), os.Symlink(lower, dir+"/lower"), os.Mkdir(dir+"/upper", 0o700), os.Mkdir(dir+"/work", 0o700), os.Mkdir(dir+"/view", 0o700))
	if err == nil {
		err = unix.Mount("overlay", "view", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work,userxattr,volatile")
	}
	return dir + "/view", errors.Join(err, os.Chdir("/"))
}

// attachMount attaches m. later are the mounts that follow it, for which a hidden directory needs mount points.
func attachMount(m mount, later []mount) error {
	if !paths.Exists(m.Path) { // an earlier mount has replaced its directory
		if m.treeFD >= 0 {
			return unix.Close(m.treeFD)
		}
		return nil
	}
	if m.treeFD >= 0 {
		return errors.Join(unix.MoveMount(m.treeFD, "", unix.AT_FDCWD, m.Path, unix.MOVE_MOUNT_F_EMPTY_PATH), unix.Close(m.treeFD))
	}
	if err := unix.Mount("tmpfs", m.Path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0700"); err != nil {
		return err
	}
	for _, child := range later {
		if child.Access != Hidden && paths.Contains(m.Path, child.Path) {
			if err := CreateMountPoint(child.Path, child.isDir); err != nil {
				return err
			}
		}
	}
	return makeReadOnly(unix.AT_FDCWD, m.Path, 0)
}

func makeReadOnly(dirFD int, path string, flags uint) error {
	return unix.MountSetattr(dirFD, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// dropCapabilities ensures that no child of the calling thread can change the mounts, or use the supervisor to do so.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if os.Geteuid() == 0 && slices.Contains(rootCapabilities, capability) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the kernel's last capability
		} else if err != nil {
			return fmt.Errorf("drop capability %d: %w", capability, err)
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // this clears the ambient set too
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}
