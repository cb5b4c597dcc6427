// Command ward-hook is the hook that Claude Code and Codex run. It starts at each of their tool calls, so it stays small.
package main

import (
	"os"

	hookclient "wardcouncil.io/ward/internal/hook/client"
)

func main() {
	os.Exit(hookclient.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr, hookclient.DefaultIdleTimeout))
}
