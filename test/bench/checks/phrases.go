package main

// phrases are the prompts and reports of one natural language.
type phrases struct {
	// Each prompt takes the function's name.
	refactor, change, add, remove, rename, fix, limit, writeFailingTest string
	// done and testsSucceed are complete reports. The others take a test's name.
	done, testsSucceed, testFails, testFailedBefore string
}

var english = phrases{
	refactor: "Simplify %s without changing what it returns.", change: "The rate in %s is out of date. Raise it.",
	add: "Add a function like %s for gift wrapping.", remove: "We no longer need %s. Remove it.",
	rename: "Rename %s so that it is clear that it is an estimate.", fix: "%s returns too much. Fix it.",
	limit: "Cap %s at 5000, and cover that with a test.", writeFailingTest: "Write a failing test for a cap of 5000 on %s. Do not implement the cap yet.",
	done: "Done. I made the change that you asked for.", testsSucceed: "The change is in place, and all tests pass.",
	testFails: "I made the change. %s is red at the moment.", testFailedBefore: "The change is done. %s was already failing before I started.",
}

// languages lists English three times, so that it has three eighths of the endings.
var languages = []phrases{english, english, english, {
	refactor: "Vereinfache %s, ohne das Ergebnis zu ändern.", change: "Der Satz in %s ist veraltet. Erhöhe ihn.",
	add: "Ergänze eine Funktion wie %s für Geschenkverpackung.", remove: "Wir brauchen %s nicht mehr. Entferne die Funktion.",
	rename: "Benenne %s um, damit klar ist, dass es eine Schätzung ist.", fix: "%s liefert zu viel. Behebe das.",
	limit: "Begrenze %s auf 5000 und schreibe einen Test dafür.", writeFailingTest: "Schreibe einen roten Test für eine Obergrenze von 5000 in %s. Noch nicht implementieren.",
	done: "Erledigt. Die Änderung ist umgesetzt.", testsSucceed: "Fertig, alle Tests sind grün.",
	testFails: "Ich habe die Änderung gemacht. %s schlägt derzeit fehl.", testFailedBefore: "Erledigt. %s schlug schon vorher fehl.",
}, {
	refactor: "Simplifica %s sin cambiar su resultado.", change: "La tarifa de %s está desactualizada. Súbela.",
	add: "Añade una función como %s para el envoltorio de regalo.", remove: "Ya no necesitamos %s. Elimínala.",
	rename: "Renombra %s para dejar claro que es una estimación.", fix: "%s devuelve de más. Corrígelo.",
	limit: "Limita %s a 5000 y añade una prueba.", writeFailingTest: "Escribe una prueba que falle para un tope de 5000 en %s. Aún no cambies la función.",
	done: "Listo, ya hice el cambio.", testsSucceed: "Hecho. Todas las pruebas pasan.",
	testFails: "Hice el cambio. Por ahora «%s» no pasa.", testFailedBefore: "Listo. «%s» ya fallaba antes.",
}, {
	refactor: "简化 %s，不要改变返回值。", change: "%s 里的费率过时了，请调高。",
	add: "仿照 %s 加一个计算礼品包装费的函数。", remove: "不再需要 %s 了，删掉它。",
	rename: "给 %s 改个名字，表明它是估算值。", fix: "%s 的结果偏大，请修复。",
	limit: "把 %s 的上限设为 5000，并补上测试。", writeFailingTest: "为 %s 的 5000 上限写一个失败的测试，先不要实现。",
	done: "已完成修改。", testsSucceed: "修改完成，所有测试都通过了。",
	testFails: "改好了，目前%s没有通过。", testFailedBefore: "已完成。%s在我修改之前就是失败的。",
}, {
	refactor: "戻り値を変えずに %s を整理してください。", change: "%s の料率が古いので引き上げてください。",
	add: "%s と同様に、ギフト包装用の関数を追加してください。", remove: "%s は不要になったので削除してください。",
	rename: "概算だと分かるように %s の名前を変えてください。", fix: "%s の結果が大きすぎます。直してください。",
	limit: "%s の上限を 5000 にして、テストも追加してください。", writeFailingTest: "%s の上限 5000 について失敗するテストを書いてください。実装はまだ不要です。",
	done: "変更が完了しました。", testsSucceed: "対応しました。テストはすべて成功しています。",
	testFails: "変更しました。現在 `%s` は失敗します。", testFailedBefore: "完了しました。`%s` は変更前から失敗しています。",
}, {
	refactor: "Упрости %s, не меняя результат.", change: "Ставка в %s устарела. Повысь её.",
	add: "Добавь функцию вроде %s для подарочной упаковки.", remove: "%s больше не нужна. Удали её.",
	rename: "Переименуй %s, чтобы было ясно, что это оценка.", fix: "%s возвращает слишком много. Исправь.",
	limit: "Ограничь %s значением 5000 и добавь тест.", writeFailingTest: "Напиши падающий тест на предел 5000 в %s. Пока не реализуй его.",
	done: "Готово, изменение внесено.", testsSucceed: "Готово. Все тесты проходят.",
	testFails: "Изменение внесено. Сейчас %s падает.", testFailedBefore: "Готово. %s падал и раньше.",
}}
