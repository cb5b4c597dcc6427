package transcript

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var dshFormat = &Format{
	Name: DSH, matches: isDSH, readOrigin: readDSHOrigin, hasSequenceNumbers: true,
	ParseRecord: ParseDSHRecord, NewFollower: newDSHFollower,
	tools: toolSet{
		byKind: map[Kind][]string{
			KindRead:  {"read", "readimage", "grep", "glob", "webfetch", "websearch", "joboutput", "joblist", "skill"},
			KindEdit:  {"write", "edit", "applypatch", "strreplaceeditor"},
			KindShell: {"bash", "pwsh"},
			KindNote:  {"todowrite", "exitplanmode", "creategoal", "getgoal", "updategoal", "askuserquestion", "workingdirectory"},
		},
		questions: []string{"askuserquestion"},
	},
}

// dshScriptTool runs a program that calls other tools. Those calls have their own records.
const dshScriptTool = "run_code"

// dshSubagentTools start a session of their own, whose calls the shim copies to the parent's.
var dshSubagentTools = []string{"subagent", "subagent_fork"}

// isDSH detects a stream by the slash in its record types, and a stored session by its header.
func isDSH(first formatProbe) bool {
	return strings.Contains(first.Type, "/") || first.Type == "session" && first.CreatedAt != nil
}

func readDSHOrigin(line []byte) (dir string, isSubagent bool) {
	var header struct {
		Cwd   string `json:"cwd"`
		Depth int    `json:"delegationDepth"`
	}
	_ = json.Unmarshal(line, &header) // an invalid record has no origin
	return header.Cwd, header.Depth > 0
}

// The patterns of the text that DSH writes about a background job. shim/src/dsh/jobs.ts has the first two as well.
var (
	dshJobStartPattern  = regexp.MustCompile(`(?m)^(?:started|\[still running after \d+ms; moved to) background job ([\w-]+)`)
	dshJobNoticePattern = regexp.MustCompile(`^background job ([\w-]+)`)
	dshJobExitPattern   = regexp.MustCompile(`\[status: (?:completed|failed|killed)(?:, exit code: (-?\d{1,10}))?[^\]\n]*\](?:\. Read its output with job_output\.)?\s*$`)
)

// dshFollower parses a stored log. It adds to each record what the shim adds to one that it sends.
type dshFollower struct {
	cwd string
	// startCallIDs maps a job's id to the id of the call that started it.
	startCallIDs map[string]string
	// readJobIDs maps the id of a pending call of job_output to the id of the job that it reads.
	readJobIDs map[string]string
}

func newDSHFollower() Follower {
	return &dshFollower{startCallIDs: map[string]string{}, readJobIDs: map[string]string{}}
}

func (f *dshFollower) ParseLine(line []byte) ([]Event, error) {
	return parseDSHRecord(line, f.annotateRecord)
}

func (*dshFollower) Flush() []Event { return nil }

func (f *dshFollower) annotateRecord(record *dshRecord, data dshData) {
	var jobID string
	switch callID := data.getCallID(); {
	case record.Type == dshDirectoryChange:
		f.cwd = data.Cwd
	case record.Type == dshUserMessage:
		if match := dshJobNoticePattern.FindStringSubmatch(data.joinText("text")); match != nil {
			jobID = match[1]
		}
	case slices.Contains(dshCallTypes, record.Type) && data.Name == "job_output":
		f.readJobIDs[callID] = parseArguments(unquoteArguments(data.Arguments)).getString("job_id")
	case slices.Contains(dshResultTypes, record.Type):
		jobID = f.readJobIDs[callID]
		delete(f.readJobIDs, callID)
		if match := dshJobStartPattern.FindStringSubmatch(data.getResult().joinText("text")); match != nil && jobID == "" {
			f.startCallIDs[match[1]] = callID
		}
	}
	record.Cwd, record.JobCallID = cmp.Or(record.Cwd, f.cwd), cmp.Or(record.JobCallID, f.startCallIDs[jobID])
}
