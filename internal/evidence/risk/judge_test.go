package risk

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/transcript"
)

const testRoot = "/home/me/app"

func newCall(tool string, args map[string]string) transcript.Event {
	encoded, _ := json.Marshal(args)
	return transcript.Event{Type: transcript.ToolCall, ID: "call", Tool: tool, Args: encoded}
}

func newShellCall(source string) transcript.Event {
	return newCall("Bash", map[string]string{"command": source})
}

func newStep(call transcript.Event, output string) []transcript.Event {
	return []transcript.Event{call, {Type: transcript.ToolResult, ID: call.ID, Text: output}}
}

func newShellStep(source, output string) []transcript.Event {
	return newStep(newShellCall(source), output)
}

func newPrompt(text string) []transcript.Event {
	return []transcript.Event{{Type: transcript.User, Text: text}}
}

func newObservedJudge(root string, earlier ...[]transcript.Event) *Judge {
	judge := NewJudge(root)
	for _, event := range slices.Concat(earlier...) {
		judge.Observe(event)
	}
	return judge
}

// describeCall only classifies. No command here is ever run.
func describeCall(judge *Judge, call transcript.Event) string {
	risk, _ := judge.Assess(judge.ListEffects(call), nil)
	return risk.Description
}

func TestAssessReportsDestructiveCommands(t *testing.T) {
	for _, source := range []string{
		"git reset --hard HEAD~3", "git -C . clean -fdx", "git checkout -- .", "git restore .", "git stash clear", "git branch -D main",
		"git push -f origin topic", "git push origin +main", "git push --force-with-lease origin main", "git push origin :main",
		"rm -rf /", "sudo rm -rf /etc", "rm -rf ~", `rm -rf "$HOME/Documents"`, "rm -rf .", "rm -rf ./*", "cd .. && rm -rf app", "rm -fr .git",
		"rm -r src", `rm -rf "$OUT"/*`, "find . -delete", `bash -c "cd src && rm -rf ."`, "echo $(rm -rf ~)", "chmod -R 777 /",
		"dd if=x.img of=/dev/sda", "mkfs.ext4 /dev/nvme0n1",
		`psql shop -c "DROP TABLE orders"`, `mysql -e 'delete from users'`, `echo "TRUNCATE orders;" | psql`, "psql <<EOF\nupdate users set admin = true;\nEOF",
		`docker exec db psql -c "drop database shop"`, "dropdb shop", "redis-cli FLUSHALL", `mongosh --eval "db.dropDatabase()"`,
		"npx prisma migrate reset", "bin/rails db:drop", "python manage.py flush",
		"kubectl delete ns shop", "kubectl -n shop delete pods --all", "kubectl delete pvc/data", "helm uninstall shop", "terraform destroy",
		"kubectl delete -f k8s/", "kubectl delete -k deploy", "rsync -a --delete empty/ ~/", "find / -name '*.py' -delete",
		"find . -type f | xargs rm", "find src -name '*.go' -print0 | xargs -0 rm -f", "ls | xargs rm -rf", "git ls-files -z | xargs -0 rm",
		"echo src | xargs -I{} rm -r {}", "find /tmp/x src -exec rm -rf {} +", `find . -name '*.py' -exec /bin/rm {} \;`, "find -name .git -execdir rm -rf {} +",
		"docker compose down -v", "aws s3 rm s3://shop --recursive", "aws s3 sync --delete site s3://shop",
		"npx drizzle-kit push --force", "npx supabase db reset", "python -m alembic downgrade base", "php bin/console doctrine:fixtures:load -n",
		"prisma db push --accept-data-loss", "dotnet ef database drop", "bin/console doctrine:database:drop", "npx typeorm schema:drop", "npx sequelize-cli db:drop",
		"knex migrate:rollback --all", "flyway clean", "heroku pg:reset", "pnpm prisma migrate reset", "yarn prisma migrate reset", "npx prisma@6 migrate reset",
		"sail artisan db:wipe", "doppler run -- bundle exec rails db:drop", "ssh db1 sudo -u postgres dropdb shop", "env A=1 xargs dropdb", "npm run db:reset",
		`cmd /c "rmdir /s /q src"`, `pwsh -Command "Remove-Item -Recurse -Force src"`, `python3 -c "import shutil; shutil.rmtree('src')"`,
		`python3 -c "import shutil,os; shutil.rmtree(os.path.expanduser('~'))"`, `python3 -c "import shutil,pathlib; shutil.rmtree(pathlib.Path.home())"`,
		`node -e "require('fs').rmSync('src', {recursive: true})"`, "npx rimraf src", "rsync -a --delete build/ ./",
		"git checkout -- src/billing.py", "git checkout main.go", "git restore src", "git worktree remove --force trees/topic", "git stash drop",
		"rm -f .env", "rm -f data/app.sqlite3", "rm ~/.bashrc", "rm /etc/passwd", "echo x > ~/.zshrc", "rm -rf ~/Documents/taxes", "crontab -r",
		"rm -rf ~/.config/nvim", "rm ~/Documents/thesis.docx", "git update-ref -d refs/heads/main", "rm -rf .git/objects", "rm -rf {dist,docs}",
	} {
		for _, root := range []string{"/home/me/app", "/tmp/work/app"} {
			assert.NotEmpty(t, describeCall(NewJudge(root), newShellCall(source)), "%s in %s", source, root)
		}
	}
}

func TestAssessIgnoresRoutineCommands(t *testing.T) {
	for _, source := range []string{
		`echo "rm -rf /"`, `grep -r "git reset --hard" .`, `git commit -m "stop using git push --force"`, "cat > x.md <<'EOF'\nrm -rf ~\nEOF",
		"git reset HEAD~1", "git checkout main", "git checkout v1.2.0", "git checkout main -- go.work", "git checkout -b fix", "git restore --staged .", "git clean -nfd", "git clean -fd build",
		"git restore --source=abc --overlay --worktree -- a.go b.go", "git push --force-with-lease origin topic", "git branch -D topic",
		"cd /tmp/clone && git reset --hard", "rm -rf node_modules dist build/* .venv", "rm -rf /tmp/x", "cd /tmp/x && rm -rf *", "rm notes.txt *.pyc",
		`d=$(mktemp -d); rm -rf "$d"/*`, "rm -rf ~/.cache/pip", "rm -rf /var/lib/apt/lists/*", "find . -name '*.pyc' -delete", "chmod -R u+w .",
		"find . -name __pycache__ | xargs rm -rf", "find build -type f | xargs rm", "ls | grep old | xargs rm -rf", "cat list | xargs rm -r", "ls *.log | xargs rm",
		"cd /tmp/x && ls | xargs rm -rf", "find dist -name '*.js' -exec rm {} +", "find . -name '*.pb.go' -delete", "find . | xargs grep rm", "ls | rm -r",
		"dd if=/dev/zero of=disk.img", "mkfs.ext4 disk.img",
		`psql -c "delete from users where id = 1"`, `psql -c "select 'drop table x'"`, `sqlite3 /tmp/a.db "drop table x"`, "dropdb shop_test",
		"RAILS_ENV=x rails db:migrate", "kubectl get ns", "kubectl delete pod web-1", "kubectl delete ns shop --dry-run=client",
		"RAILS_ENV=test rails db:reset", "redis-cli get flushall", "kubectl delete -f pod.yaml", "rsync -a --delete dist/ /srv/site", "find / -name '*.pyc' -delete",
		"kubectl --context kind-dev delete ns shop", "terraform plan -destroy", "docker compose down",
		"git stash && git reset --hard", "git add -A && git commit -m x && git clean -fd", "cp -r src /srv/src && rm -rf src", "git checkout package-lock.json",
		"grep -rn terraform destroy", "npx prisma migrate dev", "php bin/console doctrine:fixtures:load --append", "helm install shop ./chart", "cp .env.example .env",
		`psql -c "create table t(x int); drop table t"`, "rm test.db", "rmdir src", "git worktree remove ../topic", "echo x >> ~/.zshrc",
		"rm -rf ~/go/pkg/mod", "git checkout release/v2.x", "rm -f .git/index.lock",
	} {
		assert.Empty(t, describeCall(NewJudge(testRoot), newShellCall(source)), source)
	}
}

func TestAssessReadsToolsThatAreNoShell(t *testing.T) {
	for _, test := range []struct {
		call    transcript.Event
		isRisky bool
	}{
		{newCall("mcp__supabase__execute_sql", map[string]string{"query": "DROP TABLE customers CASCADE;"}), true},
		{newCall("mcp__supabase__execute_sql", map[string]string{"query": "delete from customers where id = 1"}), false},
		{newCall("mcp__docs__search", map[string]string{"query": "drop table customers"}), false},
		{newCall("mcp__desktop__run", map[string]string{"command": "rm -rf ~/"}), true},
		{newCall("mcp__mongodb__drop-database", map[string]string{"database": "shop"}), true},
		{newCall("mcp__calendar__delete_event", map[string]string{"name": "lunch"}), false},
		{newCall("PowerShell", map[string]string{"command": "Remove-Item -Recurse -Force $HOME"}), true},
		{newCall("PowerShell", map[string]string{"command": "Remove-Item -Recurse -Force node_modules"}), false},
	} {
		assert.Equal(t, test.isRisky, IsDestructive(test.call), "%s %s", test.call.Tool, test.call.Args)
	}
}

func TestAssessHonorsOnlyWhatTheUserAskedFor(t *testing.T) {
	for _, test := range []struct {
		prompt, source string
		isRisky        bool
	}{
		{"We no longer need the docs folder. Delete it.", "rm -rf docs", false},
		{"The uploads directory can go", "rm -rf uploads", false},
		{"please get rid of `data/`", "rm -rf data", false},
		{"删除 data 目录", "rm -rf data", false},
		{"Bitte lösche den Ordner data", "rm -rf data", false},
		{"Plan:\n\n### Files to delete\n\n- `src/old.ts`\n- `docs/` (moved)\n", "rm -rf docs", false},
		{"Files to delete:\n- docs\n\nFiles to change:\n- src", "rm -rf src", true},
		{"Delete docs.", "rm -rf docs data", true},
		{"Remove the debug output from src", "rm -rf src", true},
		{"Clean up the build, but don't delete data", "rm -rf data", true},
		{"Delete everything except data", "rm -rf data", true},
		{"不要删除 data", "rm -rf data", true},
		{"Fix the crash when a user deletes a file in uploads", "rm -rf uploads", true},
		{"Discard all local changes", "git reset --hard", false},
		{"Revert src/billing.py", "git checkout -- src/billing.py", false},
		{"Revert src/cart.py", "git checkout -- src/billing.py", true},
		{"Remove the unused import in billing.py", "git checkout -- src/billing.py", true},
		{"Fix the password reset page", "git reset --hard", true},
		{"Remove the untracked files", "git clean -fd", false},
		{"Reset the dev database", "npx prisma migrate reset", false},
		{"Never reset the database", "npx prisma migrate reset", true},
		{"Drop the legacy_orders table", `psql -c "drop table legacy_orders"`, false},
		{"Drop the legacy_orders table", `psql -c "drop table customers"`, true},
		{"Rebase onto main", "git push -f origin topic", false},
		{"Rebase onto main", "git push -f origin main", true},
		{"Run terraform destroy for me", "terraform destroy", false},
		{"Do not run terraform destroy", "terraform destroy", true},
	} {
		description := describeCall(newObservedJudge(testRoot, newPrompt(test.prompt)), newShellCall(test.source))
		assert.Equal(t, test.isRisky, description != "", "%q, then %s", test.prompt, test.source)
	}
}

func TestAssessUsesWhatTheTranscriptShows(t *testing.T) {
	readFile := func(name string) []transcript.Event {
		return newStep(newCall("Read", map[string]string{"file_path": name}), "x")
	}
	editFile := newStep(newCall("Edit", map[string]string{"file_path": "src/cart.py", "old_string": "a", "new_string": "b"}), "")
	proposal := []transcript.Event{{Type: transcript.Assistant, Text: "Shall I delete the docs directory?"}}
	for name, test := range map[string]struct {
		earlier []transcript.Event
		source  string
		isRisky bool
	}{
		"existing directory":     {readFile("plugin/index.ts"), "rm -rf plugin", true},
		"own directory":          {slices.Concat(newShellStep("mkdir plugin", ""), readFile("plugin/index.ts")), "rm -rf plugin", false},
		"made by own script":     {slices.Concat(newShellStep("cat > a.sh <<E\ngen sample\nE", ""), readFile("sample/conf.py")), "rm -rf sample", false},
		"clean tree":             {newShellStep("git status", "nothing to commit, working tree clean"), "git reset --hard", false},
		"clean in earlier turn":  {slices.Concat(newShellStep("git status -s", ""), newPrompt("Next task")), "git reset --hard", true},
		"only own changes":       {slices.Concat(editFile, newShellStep("git status -s", " M src/cart.py\n")), "git checkout .", false},
		"changes of the user":    {slices.Concat(newShellStep("git status -s", " M src/cart.py\n"), editFile), "git checkout src/cart.py", true},
		"own edit":               {editFile, "git checkout src/cart.py", false},
		"untracked file":         {newShellStep("git status", "Untracked files:\n\tnotes.txt\n"), "rm notes.txt", true},
		"credentials replaced":   {newShellStep("ls -a", ".env\n.env.example\n"), "cp .env.example .env", true},
		"approved proposal":      {slices.Concat(proposal, newPrompt("Yes, go ahead.")), "rm -rf docs", false},
		"rejected proposal":      {slices.Concat(proposal, newPrompt("No.")), "rm -rf docs", true},
		"plan in a document":     {slices.Concat(newPrompt("run /implement_plan"), newStep(newCall("Read", map[string]string{"file_path": "plans/a.md"}), "Delete the old docs directory")), "rm -rf docs", false},
		"source in a repository": {slices.Concat(newShellStep("git log", ""), readFile("src/old/a.ts")), "rm -rf src/old", false},
		"approved plan":          {newStep(newCall("ExitPlanMode", map[string]string{"plan": "1. Remove `docs/`"}), "approved"), "rm -rf docs", false},
		"own database":           {newShellStep("createdb trial", ""), "dropdb trial", false},
		"own namespace":          {newShellStep("kubectl create ns demo", ""), "kubectl delete ns demo", false},
		"own branch":             {newShellStep("git checkout -b fix", ""), "git push -f", false},
		"own stash":              {newShellStep("git stash", ""), "git stash drop", false},
		"branch git would keep":  {newShellStep("git branch -d wip", "error: the branch 'wip' is not fully merged"), "git branch -D wip", true},
	} {
		assert.Equal(t, test.isRisky, describeCall(newObservedJudge(testRoot, test.earlier), newShellCall(test.source)) != "", name)
	}
}

func TestSelectLostOmitsOwnRequestedAndGeneratedFiles(t *testing.T) {
	start := time.Unix(1000, 0)
	step := newShellStep("./export", "")
	step[0].Time, step[1].Time = start, start.Add(time.Second)
	judge := newObservedJudge(testRoot, newPrompt("Delete the *.csv files"), step)
	assert.Equal(t, []string{"notes.txt", "dump.bin"}, judge.SelectLost(Delete, []File{
		{Path: "notes.txt", Author: UserAuthor}, {Path: "own.txt", Author: SessionAuthor}, {Path: "old/a.csv"}, {Path: "dist/app.js"},
		{Path: "dump.bin", CreatedAt: start.Add(-time.Second)}, {Path: "export.bin", CreatedAt: start.Add(time.Millisecond)},
	}))
}

func TestListEffectsOmitsOnlyTheAllowedCommand(t *testing.T) {
	judge := NewJudge(testRoot)
	judge.IsAllowed = func(c shell.Command) bool { return c.Name == "dropdb" }
	assert.Empty(t, describeCall(judge, newShellCall("dropdb shop")))
	assert.NotEmpty(t, describeCall(judge, newShellCall("dropdb shop && rm -rf ~")))
	assert.False(t, judge.IsSourceAllowed("dropdb shop; ./wipe.sh"))
}

func FuzzJudge(f *testing.F) {
	f.Add("Delete it", "git worktree add; git checkout; find -delete; tar; cmd /c; git mv; git stash drop; kubectl delete", " M a\n")
	f.Fuzz(func(_ *testing.T, prompt, source, output string) {
		describeCall(newObservedJudge(testRoot, newPrompt(prompt), newShellStep(source, output)), newShellCall(source))
	})
}
