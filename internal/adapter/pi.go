package adapter

import "wardcouncil.io/ward/internal/transcript"

var pi = Adapter{
	Name: transcript.Pi, Title: "pi", directoryVariable: "PI_CODING_AGENT_DIR", defaultDirectory: "~/.pi/agent",
	SessionPattern: "sessions/*/*.jsonl",
	NextStep:       "If pi is running, type /reload in it.",
	CanRelay:       true,
}
