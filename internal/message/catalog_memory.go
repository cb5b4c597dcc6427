package message

// Activity lines of lessons.
var (
	RecallFailed       = define1("lesson.recallFailed", "recall: {cause}")
	LessonProposed     = define2("lesson.proposed", "proposed {lesson} ({decision})")
	LessonNotSubmitted = define2("lesson.notSubmitted", "lesson not submitted yet ({cause}): {text}")
	LessonAlreadyKnown = define0("lesson.alreadyKnown", "lesson dropped: it repeats the prompt or a stored lesson")
	LessonDuplicate    = define2("lesson.duplicate", "lesson dropped: it repeats {lesson}, which is {decision}")
	LessonPendingLimit = define1("lesson.pendingLimit", "lesson dropped: {count} are already pending in this workspace, see `ward lessons`")
	LessonTotalLimit   = define2("lesson.totalLimit", "lesson dropped: there are {total} Lessons, {count} of them in this workspace. Delete some: their copies stay")
)

// Conditions of a MemoryEngine.
var (
	EngineAvailable         = define0("engine.available", "available")
	EngineAvailableIn       = define2("engine.availableIn", "available in {count} of {total} workspaces")
	EngineSuspended         = define0("engine.suspended", "the engine is suspended")
	EngineNotProbed         = define1("engine.notProbed", "no host has probed the engine yet: each needs a session, and `ward allow engine {engine}`")
	EngineNotAllowed        = define1("engine.notAllowed", "the engine's command is not allowed yet: run `ward allow engine {engine}` on the host")
	EngineNotInstalled      = define1("engine.notInstalled", "not installed: {cause}")
	EngineProgramNotFound   = define2("engine.programNotFound", "program {program} was not found: {cause}")
	EngineDirectoryNotFound = define2("engine.directoryNotFound", "directory {directory} does not exist: {cause}")
	EngineInstallHint       = define0("engine.installHint", "install it, or correct the MemoryEngine")
	EnginePackageNotFound   = define1("engine.packageNotFound", "no DSH profile has {script}: add its package with `dsh plugin`, or set url or command")
	EngineAddressMissing    = define1("engine.addressMissing", "the preset {preset} has no default address: set url or command")
	EngineAddressInvalid    = define1("engine.addressInvalid", `the address "{address}" is not host:port`)
	EngineURLInvalid        = define0("engine.urlInvalid", "the url is malformed")
	EngineCABundleInvalid   = define0("engine.caBundleInvalid", "caBundle contains no PEM certificate")
	EngineKeyRejected       = define1("engine.unauthorized", "the server rejected the API key: {cause}")
	EngineToolNotFound      = define2("engine.toolNotFound", "the server has no tool {tool}; its tools are: {tools}")
	EngineArgumentsInvalid  = define2("engine.argumentsInvalid", "the arguments of {tool} are not a JSON object: {cause}")
	EngineArgumentsMissing  = define2("engine.argumentsMissing", "{tool} requires {names}: set them in the tool's arguments")
	EngineEmbeddingProvider = define0("engine.embeddingProvider", "embeddingModel must name a Model of provider openai")
	EngineForeignCollection = define1("engine.foreignCollection", "the collection {collection} was not created by Ward: name another")
	EngineSparseCollection  = define1("engine.sparseCollection", "the collection {collection} was created without an embedding model: name another, or remove embeddingModel")
)
