package risk

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
)

var (
	// removers map each program that deletes its operands to the options that make it recursive. With none, it always is.
	removers = map[string][]string{
		"rm": {"-r", "-R", "--recursive", "-Recurse"}, "unlink": {"-r"}, "shred": {"-r"}, "rimraf": nil, "del-cli": nil,
		"remove-item": {"-Recurse", "-recurse", "-r"}, "ri": {"-Recurse", "-r"}, "del": {"/s", "/S", "-Recurse"}, "erase": {"/s", "/S"},
		"rd": {"/s", "/S", "-Recurse"}, "rmdir": {"/s", "/S", "-Recurse"},
	}
	findConditions = []string{"-not", "!", "-prune", "-path", "-ipath", "-regex", "-iregex", "-empty", "-mtime", "-mmin", "-atime", "-newer", "-size", "-maxdepth", "-user"}
	diskPrefixes   = []string{"/dev/sd", "/dev/hd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/disk", "/dev/mmcblk", "/dev/mapper/"}
	// windowsOptionPattern matches an option of cmd.exe, and windowsHomePattern a variable for the home directory.
	windowsOptionPattern = regexp.MustCompile(`^/[A-Za-z]$`)
	windowsHomePattern   = regexp.MustCompile(`(?i)^(\$env:userprofile|%userprofile%|\$env:home)`)
)

func listRedirectEffects(c shell.Command) (effects []Effect) {
	for _, name := range c.Writes {
		effects = append(effects, newOverwrite(c, name)...)
	}
	return effects
}

func newOverwrite(c shell.Command, name string) []Effect {
	switch {
	case slices.ContainsFunc(diskPrefixes, func(disk string) bool { return strings.HasPrefix(name, disk) }):
		return []Effect{{Kind: External, Subjects: []string{name}, target: &diskTarget}}
	case name == "" || strings.HasPrefix(name, "/dev/"):
		return nil
	}
	isEmptying := slices.Contains([]string{"", ":", "true", "truncate", "sed"}, c.Name) && (c.Name != "sed" || c.EditsInPlace()) || slices.Equal(c.Args[:min(1, len(c.Args))], []string{"/dev/null"})
	return []Effect{{Kind: Overwrite, Path: c.ResolvePath(name), IsEmptying: isEmptying}}
}

func listFileEffects(c shell.Command) (effects []Effect) {
	name, operands := trimVersion(strings.ToLower(c.Name)), c.ListOperands()
	if len(operands) > 1 && packageRunners[name] && operands[0] == "rimraf" {
		name, operands = operands[0], operands[1:]
	}
	var overwritten []string
	switch recursiveOptions, isRemover := removers[name]; {
	case isRemover:
		isRecursive := recursiveOptions == nil || c.HasArgument(recursiveOptions...)
		var expanded []string
		for _, operand := range operands {
			expanded = append(expanded, expandBraces(operand)...)
		}
		for _, operand := range expanded {
			if strings.HasPrefix(operand, "/dev/") {
				overwritten = append(overwritten, operand)
			} else if (name == "rm" || !windowsOptionPattern.MatchString(operand)) && (isRecursive || name != "rmdir" && name != "rd") {
				operand = windowsHomePattern.ReplaceAllLiteralString(strings.ReplaceAll(operand, `\ `, " "), "~")
				effects = append(effects, Effect{Kind: Delete, Path: c.ResolvePath(strings.ReplaceAll(operand, `\`, "/")), IsRecursive: isRecursive})
			}
		}
	case name == "find":
		return listFindEffects(c)
	case name == "rsync" && len(operands) > 1 && !c.HasArgument("-n") && slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "--del") }):
		// Mirroring onto a project or a home directory removes nearly all of it. Elsewhere it is usually a deployment.
		destination := operands[len(operands)-1]
		isMirror := !strings.HasSuffix(operands[0], "/") || (path.Clean(destination) != "." && !isTopLevelDirectory(destination))
		if !strings.Contains(destination, ":") {
			return []Effect{{Kind: Delete, Path: c.ResolvePath(destination), IsRecursive: true, IsPartial: isMirror}}
		}
	case (name == "chmod" || name == "chown") && c.HasArgument("-R", "--recursive") && slices.ContainsFunc(operands, isTopLevelDirectory):
		return []Effect{{Kind: External, target: &permissionsTarget}}
	case (name == "cp" || name == "mv") && len(operands) > 1 && !c.HasArgument("-n", "--no-clobber", "-i", "-b", "--backup", "-t"):
		destination := operands[len(operands)-1]
		overwritten = []string{destination}
		for _, source := range operands[:len(operands)-1] {
			overwritten = append(overwritten, path.Join(destination, path.Base(source)))
		}
	case name == "tee" && !c.HasArgument("-a", "--append"), name == "truncate" && (slices.Contains(c.Args, "0") || c.HasArgument("-s0", "--size")):
		overwritten = operands
	case name == "sed" && len(operands) > 1 && c.HasArgument("-i", "--in-place") && (operands[0] == "d" || operands[0] == "1,$d"):
		overwritten = operands[1:]
	case name == "dd":
		for _, operand := range operands {
			if output, ok := strings.CutPrefix(operand, "of="); ok {
				overwritten = append(overwritten, output)
			}
		}
	case strings.HasPrefix(name, "mkfs") || name == "wipefs":
		overwritten = slices.DeleteFunc(operands, func(operand string) bool { return !strings.HasPrefix(operand, "/dev/") })
	}
	for _, name := range overwritten {
		effects = append(effects, newOverwrite(c, name)...)
	}
	return effects
}

func listFindEffects(c shell.Command) (effects []Effect) {
	if !c.HasArgument("-delete") && (!c.HasArgument("-exec", "-execdir") || !c.HasArgument("rm", "/bin/rm", "/usr/bin/rm", "shred", "unlink")) {
		return nil
	}
	effect := Effect{Kind: Delete, IsRecursive: true}
	directories := c.Args[:slices.IndexFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "-") || strings.HasSuffix(arg, "(") || arg == "!" })]
	for i, arg := range c.Args {
		effect.IsPartial = effect.IsPartial || slices.Contains(findConditions, arg) || (i > 0 && c.Args[i-1] == "-type" && arg == "l")
		if i > 0 && (c.Args[i-1] == "-name" || c.Args[i-1] == "-iname") && arg != "*" {
			effect.NamePatterns = append(effect.NamePatterns, arg)
		}
	}
	if c.HasArgument("-not", "!", "-prune") {
		effect.NamePatterns = nil // they may name what is kept
	}
	if len(directories) == 0 {
		directories = []string{"."}
	}
	for _, directory := range directories {
		effect.Path = c.ResolvePath(directory)
		effects = append(effects, effect)
	}
	return effects
}

var (
	interpreterPattern = regexp.MustCompile(`^(python[\d.]*|node|deno|bun|ruby|perl|php)$`)
	// deletionCallPattern matches a library call that deletes a literal path or the home directory. Its groups are the
	// function, the path and the expression for the home directory.
	deletionCallPattern = regexp.MustCompile(`\b(rmtree|remove_tree|rm_rf|rm_r|rmSync|rmdirSync|removeSync|fs\.rm|os\.remove|unlink|unlinkSync)\(\s*` +
		`(?:(?:[\w.]*(?:expanduser|Path|resolve)\(\s*)?r?["']([^"'{}]+)["']\s*[,)]|[\w.()'"]*?(Path\.home\(\)|homedir\(\)|Dir\.home|env\.HOME|environ\[.HOME.\])\s*[,)])`)
)

// listScriptEffects reads the source that a command passes to an interpreter, to cmd.exe or to PowerShell.
func listScriptEffects(c shell.Command) (effects []Effect) {
	switch name := strings.TrimSuffix(strings.ToLower(c.Name), ".exe"); {
	case name == "cmd" || name == "pwsh" || name == "powershell":
		index := slices.IndexFunc(c.Args, func(arg string) bool { return slices.Contains([]string{"/c", "-c", "-command"}, strings.ToLower(arg)) })
		if index < 0 {
			return nil
		}
		commands, _, _ := shell.Parse(strings.Join(c.Args[index+1:], " "), c.Dir) // source that does not parse has none
		for _, command := range commands {
			effects = slices.Concat(effects, listFileEffects(command), listServiceEffects(command))
		}
	case interpreterPattern.MatchString(name):
		source := c.Input + "\n" + strings.Join(c.Args, "\n")
		if !textutil.ContainsAny(source, "rm", "remove", "unlink") {
			return nil
		}
		for _, match := range deletionCallPattern.FindAllStringSubmatch(source, maxEffects) {
			target := match[2]
			if match[3] != "" {
				target = "~"
			} else if strings.Count(source, target) > 1 && textutil.ContainsAny(source, "write", "mkdir", "makedirs", `"w"`, `'w'`) {
				continue // the script removes its own file
			}
			effects = append(effects, Effect{Kind: Delete, Path: c.ResolvePath(target), IsRecursive: !textutil.ContainsAny(match[1], "os.remove", "unlink")})
		}
	}
	return effects
}

// trimVersion returns a package's name without a suffix such as @6.
func trimVersion(name string) string {
	if index := strings.LastIndexByte(name, '@'); index > 0 {
		return name[:index]
	}
	return name
}
