package advice

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/advice/similarity"
)

func TestStoreSeparatesDifferentSubjects(t *testing.T) {
	for _, pair := range [][2]string{
		{"store.go ignores the error from Commit, so a failed order looks saved.", "store.go ignores the error from Unmarshal, so bad settings pass as empty."},
		{"In db.go the login query concatenates its input.", "In db.go the report query concatenates its input."},
		{"The HTTP client has no timeout.", "The database ping has no timeout."},
		{"config.py has a hard-coded Stripe key.", "config.py has a hard-coded database password."},
		{"api.ts: `user` may be null when the session has expired.", "api.ts: `invoice` may be null for a draft order."},
		{"The upload handler has no limit on body size.", "The job queue is unbounded."},
		{"SQL injection in users/handler.go.", "SQL injection in orders/handler.go."},
		{"The rows in db.go are never closed.", "The temp file in db.go is never closed."},
		{"Missing authorization on the delete endpoint in routes.py.", "Missing authorization on the export endpoint in routes.py."},
		{"Data race on the counter in pool.go.", "Data race on the cache map in pool.go."},
		{"The migration drops the orders table.", "The migration drops the users table."},
		{"The function does not validate the email field.", "The function does not validate the phone field."},
		{"You deleted the test for refunds.", "You deleted the test for logins."},
		{"README.md gives the wrong port.", "README.md gives the wrong licence."},
		{"Chapter 3 contradicts the timeline.", "Chapter 7 contradicts the timeline."},
		{"The error message in cli.go is dropped from the help text.", "cli.go swallows the exception when the config is missing."},
		{"config.py 中硬编码了数据库密码。", "config.py 中硬编码了超时时间，应改为配置项。"},
		{"登录接口存在 SQL 注入。", "订单导出功能存在 SQL 注入。"},
		{"注册接口没有校验邮箱格式。", "注册接口没有校验密码长度。"},
		{"删除接口存在越权，任何用户都能删除别人的文章。", "导出接口存在越权，普通用户可以下载全部账单。"},
		{"第三章的时间线前后矛盾。", "第七章的人物名字写错了。"},
		{"缓存没有设置过期时间。", "请求没有设置超时时间。"},
	} {
		assert.Equal(t, 2, countFindings(buildNotes(pair[:]...)...), "%q", pair)
	}
}

func TestStoreMergesRewordedPairs(t *testing.T) {
	for _, pair := range [][2]string{
		{"store.go ignores the error from Commit.", "The error that Commit returns in store.go is discarded; check it."},
		{"The HTTP client has no timeout.", "Requests go out without a timeout on the HTTP client, so they can hang."},
		{"config.py has a hard-coded Stripe key.", "The Stripe key is committed in config.py. Move it to the environment."},
		{"config.py has a hard-coded API key.", "Do not keep the secret in the source of config.py; load it from the environment."},
		{"The rows in db.go are never closed.", "db.go leaks a connection: add defer rows.Close()."},
		{"Data race on the counter in pool.go.", "pool.go increments the counter without holding the lock."},
		{"Passwords are hashed with MD5 in auth.py.", "auth.py should use bcrypt for passwords."},
		{"render.js assigns the comment to innerHTML.", "XSS in render.js: escape the text before it is shown."},
		{"SQL injection in src/db/users.go.", "users.go builds its query by concatenation."},
		{"Missing authorization on the delete endpoint in routes.py.", "routes.py: anyone can call delete, since it has no permission check."},
		{"The migration drops the orders table.", "This migration drops the orders table, which loses data."},
		{"You deleted the test for refunds.", "The refund test was deleted."},
		{"loadUser can return nil, and the caller has no nil check.", "Nil pointer dereference: the result of loadUser is used unchecked."},
		{"The Node.js server has no timeout on requests.", "server.js handles requests without a timeout."},
		{"登录接口存在 SQL 注入。", "登录查询直接拼接了用户输入，请改用参数化查询。"},
		{"config.py 中硬编码了数据库密码。", "数据库密码被硬编码在 config.py 里，请改用环境变量。"},
		{"修改解析器之后还没有运行测试。", "解析器修改之后没有运行测试，请先运行。"},
		{"db.go 的查询直接拼接了用户输入。", "db.go 存在 SQL 注入风险。"},
		{"store.go 忽略了 Commit 返回的错误。", "store.go 没有检查 Commit 的错误。"},
		{"HTTP 请求没有设置超时。", "HTTP 请求缺少超时，可能一直挂起。"},
	} {
		assert.Equal(t, 1, countFindings(buildNotes(pair[:]...)...), "%q", pair)
	}
}

func TestIsFillerRejectsShortWarnings(t *testing.T) {
	for _, text := range []string{"The code is not correct.", "This does not work.", "The work is not complete.", "Do not proceed.", "You are not done.", "This approach is not right.", "不要继续", "有问题，不正常"} {
		assert.False(t, similarity.IsFiller(text), text)
	}
}
