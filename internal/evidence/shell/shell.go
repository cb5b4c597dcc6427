// Package shell lists the commands that shell source would run. It never runs them.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is one program invocation, without wrappers such as sudo, timeout and npx.
type Command struct {
	// Name is the program's base name, and Path is the program as written. Both are empty for a bare redirection.
	Name, Path string
	// Args keep a variable whose value is unknown as $NAME.
	Args []string
	// Env holds the variables that are set for this command alone, as NAME=value.
	Env []string
	// Dir is the working directory. It is empty or relative if the initial directory is unknown.
	Dir string
	// Input is a here-document, or literal text piped in.
	Input string
	// Writes are the files that its output replaces, and Appends those that it is added to.
	Writes, Appends []string
	// ExitCodeHidden is true if a pipe, a later command or `||` replaces its exit code in the script's result.
	ExitCodeHidden bool
	Background     bool
	// Remote is true if it runs in a container or on another machine.
	Remote bool
}

// Parse returns the commands of source in order, starting in dir, and the final working directory.
func Parse(source, dir string) (commands []Command, endDir string, err error) {
	w := walker{vars: map[string]string{"HOME": "~", "TMPDIR": "/tmp"}}
	err = w.walkSource(source, &scope{dir: &dir})
	return w.commands, dir, err
}

type walker struct {
	commands []Command
	vars     map[string]string
	work     int
}

// scope is the state that a statement inherits from its enclosing statements.
type scope struct {
	dir   *string
	input string
	// pipeSource is the command whose output is piped in.
	pipeSource                                   *Command
	writes, appends, env                         []string
	exitCodeHidden, background, remote, pipefail bool
	depth                                        int
}

func (s scope) newSubshell() *scope {
	s.dir = new(*s.dir)
	return &s
}

func (w *walker) walkSource(source string, current *scope) error {
	if !w.consumeBudget(len(source)) || isTooLarge(source) {
		return errTooLarge
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return err
	}
	current.pipefail = current.pipefail || strings.Contains(source, "pipefail")
	w.walkStatements(file.Stmts, *current)
	return nil
}

func (w *walker) walkStatements(stmts []*syntax.Stmt, current scope) {
	for i, stmt := range stmts {
		statementScope := current
		statementScope.exitCodeHidden = current.exitCodeHidden || i < len(stmts)-1
		w.walkStatement(stmt, statementScope)
	}
}

func (w *walker) walkStatement(stmt *syntax.Stmt, current scope) {
	if len(w.commands) >= maxCommands || !w.consumeBudget(1) {
		return
	}
	current.background = current.background || stmt.Background
	w.applyRedirects(stmt.Redirs, &current)
	switch cmd := stmt.Cmd.(type) {
	case nil:
		w.addCommand([]string{""}, current)
	case *syntax.CallExpr:
		current.env = w.applyAssignments(cmd.Assigns, current)
		w.walkCall(w.expandWords(cmd.Args, current), current)
	case *syntax.DeclClause:
		w.applyAssignments(cmd.Args, current)
	case *syntax.BinaryCmd:
		w.walkBinary(cmd, current)
	case *syntax.Subshell:
		w.walkStatements(cmd.Stmts, *current.newSubshell())
	case *syntax.ForClause:
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			if items := w.expandWords(loop.Items, current); len(items) > 0 {
				w.vars[loop.Name.Value] = items[0]
			}
		}
		current.exitCodeHidden = true
		w.walkStatements(cmd.Do, current)
	case *syntax.Block:
		w.walkStatements(cmd.Stmts, current)
	case *syntax.TimeClause:
		w.walkNested(cmd, current)
	default:
		current.exitCodeHidden = true
		w.walkNested(cmd, current)
	}
}

// walkNested walks every statement under node, in all branches.
func (w *walker) walkNested(node syntax.Node, current scope) {
	syntax.Walk(node, func(node syntax.Node) bool {
		stmt, ok := node.(*syntax.Stmt)
		if ok {
			w.walkStatement(stmt, current)
		}
		return !ok
	})
}

func (w *walker) walkBinary(cmd *syntax.BinaryCmd, current scope) {
	piped := cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll
	left := current
	left.exitCodeHidden = current.exitCodeHidden || cmd.Op == syntax.OrStmt || (piped && !current.pipefail)
	before := len(w.commands)
	w.walkStatement(cmd.X, left)
	if piped && len(w.commands) > before {
		current.pipeSource = new(w.commands[len(w.commands)-1])
		current.input = current.pipeSource.GetLiteralOutput()
	}
	w.walkStatement(cmd.Y, current)
}

func (w *walker) applyRedirects(redirects []*syntax.Redirect, current *scope) {
	for _, r := range redirects[:min(len(redirects), maxRedirects)] {
		switch target := w.expandWord(r.Word, *current); {
		case r.Hdoc != nil:
			current.input = w.expandWord(r.Hdoc, *current)
		case r.Op == syntax.WordHdoc:
			current.input = target
		case r.N != nil && r.N.Value != "1":
		case r.Op == syntax.RdrOut || r.Op == syntax.RdrAll:
			current.writes = append(slices.Clip(current.writes), target)
		case r.Op == syntax.AppOut || r.Op == syntax.AppAll:
			current.appends = append(slices.Clip(current.appends), target)
		}
	}
}

func (w *walker) applyAssignments(assigns []*syntax.Assign, current scope) (set []string) {
	for _, a := range assigns {
		if a.Name != nil && a.Value != nil {
			w.vars[a.Name.Value] = w.expandWord(a.Value, current)
			set = append(set, a.Name.Value+"="+w.vars[a.Name.Value])
		}
	}
	return set
}

func (w *walker) walkCall(argv []string, current scope) {
	originalArgv := argv
	if argv = stripWrappers(argv, &current); len(argv) == 0 {
		return
	}
	if current.pipeSource != nil && path.Base(argv[0]) == "rm" && slices.Contains(originalArgv[:max(0, len(originalArgv)-len(argv))], "xargs") {
		argv = expandXargs(argv, *current.pipeSource)
	}
	if script, ok := extractScript(argv, current.input); ok && current.depth < maxDepth {
		inner := current.newSubshell()
		inner.input, inner.pipeSource, inner.depth = "", nil, current.depth+1
		if w.walkSource(script, inner) == nil {
			return
		}
	}
	command := w.addCommand(argv, current)
	if operands := command.ListOperands(); command.Name == "cd" || command.Name == "pushd" {
		if *current.dir = command.ResolvePath(append(operands, "~")[0]); len(*current.dir) > maxDirBytes {
			*current.dir = "$_"
		}
	}
}

func (w *walker) addCommand(argv []string, current scope) Command {
	w.consumeBudget(len(current.input)*(1+len(current.writes)+len(current.appends)) + wordCost*(len(current.writes)+len(current.appends)))
	command := Command{
		Env:  current.env,
		Path: argv[0], Args: argv[1:], Dir: *current.dir, Input: current.input, Writes: current.writes, Appends: current.appends,
		ExitCodeHidden: current.exitCodeHidden || current.background, Background: current.background, Remote: current.remote,
	}
	if _, command.Name = path.Split(command.Path); command.Name == "git" {
		command.skipGitOptions()
	}
	w.commands = append(w.commands, command)
	return command
}
