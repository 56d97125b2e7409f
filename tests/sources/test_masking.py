import pytest

from summarizer.sources.masking import mask_secrets
from tests.builders import make_topic
from tests.sources.reading import read

# Put together here, so that no line of this file looks like a leaked key.
RANDOM = "q7Zp2" + "Lm9Xw4Kd8Rt1Vb6Nc3Hy5Gf0Js2Ue7A"
HEX = "0f3a9c" * 6


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {}.", f"sk-proj-{RANDOM}"),
        ("use {}.", "sk-" + "a" * 40),
        ("use {}.", "sk-test-1234567890abcdef"),
        ("login({})", "hf_" + "QwErTyUiOpAsDfGhJkLzXcVbNmQwErTyUi"),
        ("{}", f"ghp_{RANDOM}"),
        ("id {}", "AKIA" + "Q7ZP2LM9XW4KD8RT"),
        ("{}", f"eyJ{RANDOM}.{RANDOM}.{RANDOM}"),
        ("Authorization: Bearer {}", RANDOM),
        ("export WANDB_API_KEY={}", HEX),
        ("os.environ['API_KEY'] = '{}'", RANDOM),
        ("aws_secret_access_key = {}", f"{RANDOM}/x+y"),
        ("api_key=“{}”", "0f3a9c11-22ab-4c5d-8e6f-0a1b2c3d4e5f"),
        ("http://localhost:8888/?token={}", HEX),
        ("postgres://ana:{}@db.example/x", "hunter2"),
        ('password="{}"', "letmein"),
        ("password: {}", "hunter22"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", f"{RANDOM}\nab=="),
        ("MYSQL_PWD={} mysql", "r4inyKettle9"),
        ("export DB_PASS={}", "sunshine"),
        ("RABBITMQ_DEFAULT_PASS={}", "blue_Fox.77"),
        ("PGPASSWORD={} psql", "a&b!c"),
        ("  POSTGRES_PASSWORD: {}", "sunshine"),
        ("smtp_pass = '{}'", "correct horse"),
        ("pwd = '{}'", "letmein"),
        ('{{"user": "a", "pass": "{}"}}', "r4inyKettle9"),
        ('password: str = "{}"', "letmein"),
        ('conn.setPassword("{}");', "letmein"),
        ("os.environ['DB_PASSWORD'] = '{}'", "letmein"),
        ("os.environ.setdefault('DB_PASSWORD', '{}')", "hunter22"),
        ("<password>{}</password>", "letmein"),
        ("Server=a;Uid=b;Pwd={};", "letmein"),
        ("jdbc:sqlserver://a.example;password={};", "letmein"),
        ("password = {}", "r4inyKettle9"),
        ("My password is {}.", "hunter22"),
        ("tool --password {} -v", "r4inyKettle9"),
        ("tool --password={}", "letmein"),
        ("mysql -u root -p{} db", "r4inyKettle9"),
        ("docker login -u a -p {} host", "letmein"),
        ("sshpass -p '{}' ssh a", "letmein"),
        ("curl -u ana:{} https://a.example", "letmein"),
        ("CREATE USER a IDENTIFIED BY '{}';", "letmein"),
        ("get(url, auth=('ana', '{}'))", "letmein"),
        ("machine a.example login ana password {}", "letmein"),
        ("amqp://ana:{}@db.example/x", "p@ss1"),
        ("https://{}@a.example/x.git", HEX),
        ('wandb.login(key="{}")', HEX),
        ('wandb.login(\n    relogin=True,\n    key="{}",\n)', HEX),
        ('login("{}")', HEX),
        ("huggingface-cli login --token {}", "9d1e55c0aa7b43f2b6c8"),
        ("export KAGGLE_KEY={}", HEX),
        ("My API key is {}", RANDOM),
        ("client_secret: {}", "k3ttle-R4in"),
        ("SECRET_KEY = '{}'", "a9!x)2@kq_7#z"),
        ("Authorization: Token {}", HEX),
        ("https://a.example/b?sv=2&sig={}&x-y=1", RANDOM),
        ("{}", f"SG.{RANDOM}.{RANDOM}"),
        ("email = {}", "ana@univ.it"),
        ("Write to {}.", "ana.b+c@mail.example.co.uk"),
        ("<{}>", "josé@univ.fr"),
        ("请发到 {}，谢谢", "12345@qq.com"),
    ],
)
def test_secrets_are_masked_and_their_surroundings_kept(template, secret):
    masked = mask_secrets(template.format(secret))
    assert masked in (template.format("[secret]"), template.format("[email]"))
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "git clone git@github.com:a/b.git",
        "ssh -T git@github.com",
        "ssh -p 22 ana@gpu.example.com",
        "scp a ana@gpu.example.com:/tmp",
        "ana@gpu.example.com:~$ ls",
        "[ana@gpu.example.com ~]$ ls",
        "s3://$key:$secret@store.example.com/bucket",
        "@torch.no_grad()\n@pytest.mark.it",
        "x@self.fc + a@layer.weight + q@k.T + a@b.to(x)",
        "logo@2x.png memcpy@GLIBC_2.14 pkg@1.2.3 db@4500.service",
        f"commit {HEX} sha256:{HEX}",
        "hf_hub_download_with_retries sk-learn-compatible-estimator",
        "token = tokenizer.convert_tokens_to_ids",
        "pad_token=DEFAULT_PADDING_TOKEN",
        "api_key=YOUR_API_KEY_GOES_HERE",
        'password="<password>" password=args.password',
        "attn = a@b.mT + (q@keys.mT) - x@model.fc; y = h@layer.ln",
        "out = hidden@proj.to",
        "password = opts.password2",
        "connect(password=password2, pwd=new_pwd1, passwd=cfg.db1.pw)",
        "password = getpass2() or row[2]; self.password = pw2",
        "Client(API_KEY=settings.KEY_2, PASSWORD=DB_PASSWORD)",
        'print("password:", pw, "x"); input("Password: ") + "a"',
        "DB_PASS=$DB_PASS MYSQL_PWD=${PW} PWD=/home/ana2 SECOND_PASS=true RENDER_PASS=shadow",
        'pass="litbase" forward_pass = model2 bypass=abc12345',
        "The password is incorrect. Password: required. Use --password to set it.",
        "mysql -u root -p mydb; mysql -P3306; docker run mysql -p3306:3306",
        f"key = '{HEX}'; cache_key='{HEX}'; sorted(a, key=lambda x: x)",
        "state_key = 'encoder.layer.11.attention.output.LayerNorm.weight'",
        "eos_token='<|endoftext|>' token = BertTokenizerFastWithOffsets2",
        "private_key = /etc/ssl/server2.key; secret_key = secp256k1_scalar_zero",
        'Token="5477deece74c4279" enabled=1 pass= vs=FXAA2 s3://access_key:secret_key@host',
        "KEY1 : test1/test2/test3/1 s3://access_key:secret_key@s3.example:443/a?b=1",
        f"https://books.example/b?id=1&sig={RANDOM}",
        "s3://key_id:secret_key:session_token@s3.example:443/a",
        "[Reset your password](https://a.example/2)",
        "Basic MultiheadAttention usage",
    ],
)
def test_ordinary_technical_text_is_left_alone(text):
    assert mask_secrets(text) == text


def test_a_thread_counts_its_maskings():
    topic = make_topic(("ana", "DB_PASS=sunshine [secret]"), title="Ask ana@a.example")
    assert read(topic)[0][0].masked == 2


def test_titles_slugs_code_links_and_previews_are_masked():
    key = f"sk-{RANDOM}"
    cooked = (
        f'<pre>{key}</pre><a href="mailto:ana&#64;a.example">me</a>'
        f'<a href="https://a.example/?api_key={RANDOM}">x</a> sk-<b>{RANDOM}</b>'
    )
    topic = make_topic(("ana", cooked), title=f"Why is {key} refused?") | {"slug": key.lower()}
    [thread], _ = read(topic)
    assert thread.title == "Why is [secret] refused?"
    assert RANDOM.lower() not in repr(thread).lower()
    assert "ana@" not in repr(thread)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("/relay?h=Bearer%20sk-proj-Made7Up4For2This9Test3x&n=1", "/relay?h=Bearer%20[secret]&n=1"),
        (
            "?next=%2Fapi%3Fapi_key%3Dq7Lm2Xv9Rt4Kp8Zw%26n%3D1",
            "?next=%2Fapi%3Fapi_key%3D[secret]%26n%3D1",
        ),
        (
            "to=postgres%3A%2F%2Fana%3Ahunter22%40db%2Fapp",
            "to=postgres%3A%2F%2Fana%3A[secret]%40db%2Fapp",
        ),
        (f"token%2520ghp_{'a1B2' * 9}", "token%2520[secret]"),
        ("/reset?user=ana%40corp.com&n=1", "/reset?user=[email]&n=1"),
        (rf"one\nghp_{'a1B2' * 9}", r"one\n[secret]"),
        (rf"one\u003dghp_{'a1B2' * 9}", r"one\u003d[secret]"),
        ("100%20of%20runs, x %20 y", "100%20of%20runs, x %20 y"),
    ],
)
def test_escapes_hide_no_secret(text, masked):
    assert mask_secrets(text) == masked
