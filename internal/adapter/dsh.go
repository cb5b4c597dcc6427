package adapter

import "wardcouncil.io/ward/internal/transcript"

var dsh = Adapter{
	Name: transcript.DSH, Title: "DSH", directoryVariable: "DSH_HOME", defaultDirectory: "~/.dsh",
	SessionPattern: "sessions/*/*/session*.jsonl*",
	NextStep:       "If DSH is running, restart it.",
	CanRelay:       true,
}
