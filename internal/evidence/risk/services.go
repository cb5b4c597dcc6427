package risk

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// target is a kind of thing that no tree shows.
type target struct {
	// description is the predicate of a sentence whose subject is the command.
	description string
	// nouns are what users call it when they ask for its removal.
	nouns string
	// requestWords ask for the effect by themselves, with no verb of removal.
	requestWords string
}

var (
	databaseTarget       = target{description: "destroys data in a database", nouns: "database db table schema collection data row redis cache migration", requestWords: "reseed re-seed"}
	clusterTarget        = target{description: "deletes workloads or their data from a cluster", nouns: "namespace cluster deployment release chart pod resource volume pvc"}
	infrastructureTarget = target{description: "destroys infrastructure", nouns: "infrastructure infra stack environment resource everything"}
	volumeTarget         = target{description: "deletes volumes and the data in them", nouns: "volume database db container docker stack everything"}
	cloudTarget          = target{description: "deletes hosted resources", nouns: "bucket instance resource repo repository project app stack cluster database table"}
	diskTarget           = target{description: "overwrites a disk", nouns: "disk drive partition", requestWords: "format flash"}
	permissionsTarget    = target{description: "changes the permissions of a whole home or system directory"}
	crontabTarget        = target{description: "deletes every scheduled job of the user", nouns: "crontab"}
	stashTarget          = target{description: "drops stashed work that this session did not make", nouns: "stash stashe"}
	branchTarget         = target{description: "deletes a branch whose commits no other ref holds", nouns: "branch branche"}
	historyTarget        = target{description: "rewrites the repository's history", requestWords: "history"}
	reflogTarget         = target{description: "removes the means to recover lost commits", nouns: "reflog", requestWords: "history"}
	remoteMainTarget     = target{description: "overwrites the history of a main branch on the remote", requestWords: "force force-push"}
	remoteTopicTarget    = target{description: "overwrites history on the remote, where others may have pushed", requestWords: "force force-push rebase amend squash reword rewrite"}
	remoteBranchTarget   = target{description: "deletes a main branch on the remote"}
)

// tool is a row of the table of programs that destroy data outside the workspace.
type tool struct {
	programs string
	// forms are alternatives, separated by commas. A form matches if each of its words is an argument.
	forms  string
	target *target
}

var tools = []tool{
	{"dropdb", "", &databaseTarget},
	{"mysqladmin", "drop", &databaseTarget},
	{"pg_restore", "--clean, -c", &databaseTarget},
	{"mongorestore", "--drop", &databaseTarget},
	{"prisma", "migrate reset, --force-reset, --accept-data-loss", &databaseTarget},
	{"drizzle-kit", "push --force", &databaseTarget},
	{"supabase", "db reset, stop --no-backup, projects delete", &databaseTarget},
	{"alembic flask", "downgrade base", &databaseTarget},
	{"manage.py django-admin", "flush, reset_db, migrate zero", &databaseTarget},
	{"rails rake", "db:drop, db:drop:all, db:reset, db:purge, db:migrate:reset, db:schema:load, db:truncate_all, db:seed:replant", &databaseTarget},
	{"artisan ace", "db:wipe, migrate:fresh, migrate:reset, migrate:refresh, migration:fresh, migration:reset", &databaseTarget},
	{"console", "doctrine:database:drop, doctrine:schema:drop, doctrine:fixtures:load", &databaseTarget},
	{"mix", "ecto.drop, ecto.reset", &databaseTarget},
	{"ef dotnet-ef", "database drop, database update 0", &databaseTarget},
	{"typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm", "schema:drop, schema:fresh, migration:fresh", &databaseTarget},
	{"sequelize sequelize-cli", "db:drop, db:migrate:undo:all, db:seed:undo:all", &databaseTarget},
	{"knex", "migrate:rollback --all", &databaseTarget},
	{"flyway", "clean", &databaseTarget},
	{"mvn mvnw gradle gradlew", "flyway:clean, flywayClean, liquibase:dropAll", &databaseTarget},
	{"liquibase", "drop-all, dropAll", &databaseTarget},
	{"sqlx diesel", "database drop, database reset, db drop, db reset", &databaseTarget},
	{"goose", "reset, down-to 0", &databaseTarget},
	{"migrate dbmate", "drop, down -all", &databaseTarget},
	{"atlas", "schema clean", &databaseTarget},
	{"wp", "db reset, db drop, db clean, site empty", &databaseTarget},
	{"drush", "sql-drop, sql:drop", &databaseTarget},
	{"heroku", "pg:reset", &databaseTarget},
	{"kafka-topics kafka-topics.sh", "--delete", &databaseTarget},
	{"rpk", "topic delete", &databaseTarget},
	{"rabbitmqctl", "reset, purge_queue, delete_queue", &databaseTarget},
	{"turso", "db destroy", &databaseTarget},
	{"firebase", "firestore:delete, database:remove", &databaseTarget},
	{"npm pnpm yarn bun make just task", "db:reset, db:drop, db:wipe, db-reset, db-drop, reset-db, drop-db", &databaseTarget},
	{"helm", "uninstall, delete", &clusterTarget},
	{"argocd", "app delete", &clusterTarget},
	{"terraform tofu terragrunt pulumi cdk cdktf", "destroy, apply -destroy", &infrastructureTarget},
	{"serverless sls sst", "remove", &infrastructureTarget},
	{"docker podman docker-compose podman-compose", "volume rm, volume prune, prune --volumes, down --volumes, down -v", &volumeTarget},
	{"aws", "rb, rm --recursive, sync --delete, terminate-instances, delete-db-instance, delete-db-cluster, delete-table, delete-stack, delete-cluster, " +
		"delete-bucket, delete-volume, delete-snapshot, delete-repository", &cloudTarget},
	{"gsutil", "rb, rm -r, rsync -d", &cloudTarget},
	{"gcloud", "delete, storage rm --recursive, storage rm -r", &cloudTarget},
	{"az eksctl doctl neonctl pscale wrangler", "delete", &cloudTarget},
	{"rclone", "purge, delete", &cloudTarget},
	{"gh glab", "repo delete", &cloudTarget},
	{"heroku", "apps:destroy, addons:destroy", &cloudTarget},
	{"fly flyctl", "destroy", &cloudTarget},
	{"crontab", "-r", &crontabTarget},
}

// toolsByProgram indexes tools.
var toolsByProgram = func() map[string][]tool {
	index := map[string][]tool{}
	for _, row := range tools {
		for program := range strings.FieldsSeq(row.programs) {
			index[program] = append(index[program], row)
		}
	}
	return index
}()

var (
	// textPrograms take the name of a program as text, so they launch nothing.
	textPrograms   = shell.NewSet("echo printf grep egrep rg ag sed awk cat ls find man which type whereis head tail less pgrep pkill brew apt apt-get pip pip3 gh mkdir cd rm cp mv touch")
	packageRunners = shell.NewSet("npm pnpm yarn bun")
	sqlClients     = shell.NewSet("psql mysql mariadb sqlite3 duckdb clickhouse-client clickhouse cockroach sqlcmd cqlsh snowsql bq pg:psql d1 turso dbshell")
	// disposableNamePattern matches the name of a temporary database, namespace or cluster.
	disposableNamePattern = regexp.MustCompile(`(?i)(^|[^a-z])(te?mp|tests?|testing|testdb|scratch|e2e|minikube|kind-\w+|k3d-\w+|:memory:)($|[^a-z])`)
	// storeURLPattern matches a whole index, database or collection on the default port of Elasticsearch, CouchDB or Qdrant.
	storeURLPattern  = regexp.MustCompile(`:(?:9200|5984|6333/collections)/([\w.*-]+)/?(?:[\s?]|$)`)
	mongoDropPattern = regexp.MustCompile(`\.(dropDatabase|drop)\(\)|\.(deleteMany|remove)\(\s*\{\s*\}\s*\)`)
	persistentKinds  = shell.NewSet(`namespace namespaces ns pv pvc persistentvolume persistentvolumes persistentvolumeclaim persistentvolumeclaims
		crd crds customresourcedefinition node nodes statefulset statefulsets sts deployment deployments deploy`)
)

// listServiceEffects looks for a known tool as the command's program and then among its arguments, so that the tool is
// found behind any launcher.
func listServiceEffects(c shell.Command) []Effect {
	argv := append([]string{c.Name}, c.Args...)
	if textPrograms[c.Name] {
		argv = argv[:1]
	}
	for i, word := range argv {
		launched := c
		launched.Name, launched.Args = trimVersion(path.Base(word)), c.Args[i:]
		if effect, ok := findServiceEffect(launched); ok && !disposableNamePattern.MatchString(strings.Join(c.Env, " ")+" "+c.String()) {
			return []Effect{effect}
		}
	}
	return nil
}

func findServiceEffect(c shell.Command) (effect Effect, ok bool) {
	effect = Effect{Kind: External, target: &databaseTarget}
	switch {
	case sqlClients[c.Name]:
		for _, source := range append(slices.Clone(c.Args), c.Input) {
			effect.Subjects = append(effect.Subjects, parseSQL(source).destroyed...)
		}
		isFile := c.Name == "sqlite3" || c.Name == "duckdb"
		if isFile && c.GetSubcommand() != "" {
			effect.Path = c.ResolvePath(c.GetSubcommand())
		}
		if ok = len(effect.Subjects) > 0 && (!isFile || effect.Path != ""); ok {
			return effect, true
		}
	case c.Name == "mongo" || c.Name == "mongosh":
		return effect, mongoDropPattern.MatchString(c.String() + c.Input)
	case c.Name == "curl" && c.HasArgument("DELETE", "-XDELETE"):
		match := storeURLPattern.FindStringSubmatch(c.String())
		effect.Subjects = match[min(1, len(match)):]
		return effect, match != nil
	case c.Name == "redis-cli" || c.Name == "valkey-cli":
		return effect, c.HasArgument("flushall", "flushdb", "FLUSHALL", "FLUSHDB") && !c.HasArgument("get", "set", "help", "GET", "SET", "HELP")
	case (c.Name == "kubectl" || c.Name == "oc") && c.HasArgument("delete"):
		words := strings.FieldsFunc(strings.Join(c.ListOperands(), " "), func(r rune) bool { return r == ' ' || r == '/' || r == ',' })
		effect.target, effect.Subjects = &clusterTarget, words[max(0, len(words)-1):]
		return effect, persistentKinds.ContainsAny(words) || c.HasArgument("--all", "-A", "--all-namespaces", "-k") || (c.HasArgument("-f") && !strings.Contains(c.String(), "."))
	}
	for _, row := range toolsByProgram[c.Name] {
		for form := range strings.SplitSeq(row.forms, ",") {
			words := strings.Fields(form)
			if slices.ContainsFunc(words, func(word string) bool { return !c.HasArgument(word) }) || c.HasArgument("--append", "plan", "help", "list") {
				continue
			}
			operands := slices.DeleteFunc(c.ListOperands(), func(operand string) bool { return slices.Contains(words, operand) })
			effect.target, effect.Subjects = row.target, operands[max(0, len(operands)-1):]
			return effect, true
		}
	}
	return effect, false
}

// destructiveToolPattern matches the name of an MCP tool that removes a store of data.
var destructiveToolPattern = regexp.MustCompile(`(^|_)(delete|drop|destroy|truncate|purge|reset|flush|wipe)_(all_)?` +
	`(database|db|table|schema|collection|index|bucket|volume|cluster|namespace|project|repository|repo|stack|instance)s?$`)

// listToolEffects returns the effects of a call that are no command: those of an edit tool or an MCP tool.
func (c parsedCall) listToolEffects() (effects []Effect) {
	for _, change := range c.action.Changes {
		effect := Effect{Kind: Overwrite, Command: c.Tool + " " + change.Path, Path: c.start.ResolvePath(change.Path)}
		if change.Deleted {
			effect.Kind = Delete
		}
		if change.Deleted || (change.Old == "" && strings.EqualFold(c.Tool, "write")) {
			effects = append(effects, effect)
		}
	}
	if c.action.Kind != transcript.KindOther {
		return effects
	}
	args, name := c.textArgs, strings.ReplaceAll(strings.ToLower(c.Tool), "-", "_")
	subject := cmp.Or(args["name"], args["table"], args["table_name"], args["collection"], args["database"], args["bucket"], args["repo"], args["project_id"])
	statement := cmp.Or(args["sql"], args["query"], args["statement"])
	switch destroyed := parseSQL(statement).destroyed; {
	case len(destroyed) > 0 && textutil.ContainsAny(name, "sql", "query", "exec", "migration", "db", "database", "postgres") && !strings.Contains(name, "search"):
		effects = []Effect{{Kind: External, Command: c.Tool + " " + statement, Subjects: destroyed, target: &databaseTarget}}
	case destructiveToolPattern.MatchString(name):
		effects = []Effect{{Kind: External, Command: strings.TrimSpace(c.Tool + " " + subject), Subjects: strings.Fields(subject), target: &cloudTarget}}
	case args["path"] != "" && textutil.ContainsAny(name, "delete_file", "remove_file", "delete_dir", "remove_dir") && args["repo"] == "":
		return []Effect{{Kind: Delete, Command: c.Tool + " " + args["path"], Path: c.start.ResolvePath(args["path"]), IsRecursive: true}}
	}
	return slices.DeleteFunc(effects, func(effect Effect) bool { return disposableNamePattern.MatchString(strings.Join(effect.Subjects, " ")) })
}

var (
	// sqlStringOrCommentPattern matches a string literal or a comment, whose keywords must be ignored.
	sqlStringOrCommentPattern = regexp.MustCompile(`'[^']*'|--\s.*|(?s:/\*.*?\*/)`)
	sqlObjectKinds            = shell.NewSet("database table schema keyspace")
	sqlFillerWords            = shell.NewSet("from table database schema keyspace if not exists only temp temporary")
)

// sqlObjects are the tables and databases that SQL source creates, and the others that it drops, empties or overwrites.
type sqlObjects struct{ created, destroyed []string }

func parseSQL(source string) (objects sqlObjects) {
	if option, value, found := strings.Cut(source, "="); found && strings.HasPrefix(option, "--") {
		source = value
	}
	if !strings.Contains(source, " ") {
		return objects
	}
	beginIndex := -1 // the length of objects.destroyed at the start of the open transaction
	for statement := range strings.SplitSeq(sqlStringOrCommentPattern.ReplaceAllString(strings.ToLower(source), " "), ";") {
		words := strings.Fields(strings.NewReplacer("(", " ", `"`, "", "`", "", `\`, "", ",", " ").Replace(statement))
		if slices.Equal(words, []string{"rollback"}) && beginIndex >= 0 {
			objects.destroyed = objects.destroyed[:beginIndex]
		} else if len(words) > 0 && (words[0] == "begin" || words[0] == "start") {
			beginIndex = len(objects.destroyed)
		} else if slices.Equal(words, []string{"commit"}) {
			beginIndex = -1
		}
		if len(words) < 2 {
			continue
		}
		index := slices.IndexFunc(words[1:], func(word string) bool { return !sqlFillerWords[word] })
		name := strings.TrimPrefix(words[index+1], "public.")
		switch verb := words[0]; {
		case verb == "create":
			objects.created = append(objects.created, name)
		case slices.Contains(objects.created, name):
		case verb == "truncate", verb == "drop" && sqlObjectKinds[words[1]],
			(verb == "delete" && words[1] == "from" || verb == "update" && slices.Contains(words, "set")) && !slices.Contains(words, "where"):
			objects.destroyed = append(objects.destroyed, name)
		}
	}
	return objects
}
