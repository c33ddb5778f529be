"""Stand-ins for Firecrawl and a model's server, for the tests and the benchmark.

Each search finds five made-up pages, three of which hold a numbered fact. The scripted
model reports the facts that it is shown and cites the learnings that it is given, so a
finished report shows what got through.
"""

import itertools
import json
import random
import re
import threading
import time
import zlib
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL_KEY, SEARCH_KEY = "sk-model-key-123", "fc-search-key-456"
FACT = re.compile(r"Gauge (\d+) for [^\n]*? read \d+ metres\.")
SEARCH_SECONDS = [5, 8, 4, 11, 6, 7, 5, 9, 6, 12, 4, 7]
THINKING = 700  # tokens a call
WORDS = [
    "".join(it) for it in itertools.product("bdgklmnprst", "aeiou", "lmnrs", "aeiou")
]


@dataclass
class Call:
    kind: str  # search, or the name of a prompt
    nth: int  # among those of its kind
    text: str  # the query, or all the messages
    body: dict
    key: str
    started: float
    status: int = 0


@cache
def filler(seed, paragraphs):
    pick = random.Random(seed).choices
    link = f"[{WORDS[seed % 99]}](https://example.org/wiki/{seed})"
    return [f"{' '.join(pick(WORDS, k=90))} {link}." for _ in range(paragraphs)]


def error(status, message, headers=None, **more):
    return status, {"success": False, "error": message, **more}, headers or {}


def encode(request, status, reply):
    """A reply's content type and text. A completion is streamed if that was asked."""
    if isinstance(reply, str):
        return "text/event-stream" if reply.startswith("data:") else "text/html", reply
    if not (request.get("stream") and status == 200):
        return "application/json", json.dumps(reply)
    (choice,) = reply["choices"]
    lines = choice["message"]["content"].splitlines(keepends=True)
    chunks = [{"choices": [{"delta": {"content": line}}]} for line in lines]
    chunks.append(
        {"choices": [{"delta": {}, "finish_reason": choice["finish_reason"]}]}
    )
    chunks.append({"choices": [], "usage": reply["usage"]})
    events = [*map(json.dumps, chunks), "[DONE]"]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in events)


def kind_of(prompt):
    for field, kind in {
        "follow_ups": "read",
        "gaps": "reflect",
        "language": "plan",
        "questions": "clarify",
        "conclusion": "answer",
        "calls": "tools",
        "names": "skills",
    }.items():
        if f'"{field}": {{' in prompt:
            return kind
    return "write"


class Services:
    """To script a fault, replace `intercept`, `edit`, `pages` or one of `replies`."""

    def __init__(self, pace=0, paragraphs=2):
        self.pace, self.paragraphs = pace, paragraphs
        self.calls, self.facts, self.replies = [], set(), {}
        self.intercept = lambda call: None  # or (status, body, headers)
        self.edit = lambda call, reply: None  # changes a successful reply in place
        self.lock, self.closed = threading.Lock(), threading.Event()
        self.searching = self.peak = 0

    def of(self, *kinds):
        return [call for call in self.calls if call.kind in kinds]

    def respond(self, body, key):
        if "messages" in body:
            text = "\n".join(message["content"] for message in body["messages"])
            kind = kind_of(text)
        else:
            text = body.get("query") or body["url"]
            kind = "search" if "query" in body else "scrape"
        with self.lock:
            call = Call(kind, len(self.of(kind)), text, body, key, time.monotonic())
            self.calls.append(call)
        if not (response := self.intercept(call)):
            serve = {"search": self.search, "scrape": self.scrape}.get(kind, self.chat)
            reply = serve(call)
            self.edit(call, reply)
            response = 200, reply, {}
        call.status = response[0]
        return response

    def pages(self, query):
        base = zlib.crc32(query.encode()) * 10
        for number in range(base, base + 5):
            lines = [
                f"{number}: {line}" for line in filler(number % 97, self.paragraphs)
            ]
            if number % 2 == 0:
                lines.insert(
                    number % len(lines), f"Gauge {number} for {query} read 7 metres."
                )
            yield f"https://example.org/p{number}", f"Page {number}", "\n\n".join(lines)

    def search(self, call):
        with self.lock:
            self.searching += 1
            self.peak = max(self.peak, self.searching)
        self.closed.wait(SEARCH_SECONDS[call.nth % len(SEARCH_SECONDS)] * self.pace)
        with self.lock:
            self.searching -= 1
        web = [
            {
                "url": url,
                "markdown": text,
                "metadata": {"sourceURL": url, "title": title},
            }
            for url, title, text in self.pages(call.text)
        ]
        return {"success": True, "data": {"web": web}, "creditsUsed": 7}

    def scrape(self, call):
        _, title, text = next(self.pages(call.text))
        metadata = {"title": title, "creditsUsed": 1}
        return {"success": True, "data": {"markdown": text, "metadata": metadata}}

    def chat(self, call):
        content = self.replies.get(call.kind, self.script)(call)
        content = content if isinstance(content, str) else json.dumps(content)
        read, written = (
            len(call.text.encode()) // 4,
            len(content.encode()) // 4 + THINKING,
        )
        self.closed.wait((0.6 + read / 20_000 + written / 100) * self.pace)
        return {
            "choices": [{"finish_reason": "stop", "message": {"content": content}}],
            "usage": {"prompt_tokens": read, "completion_tokens": written},
        }

    def script(self, call):
        wanted = re.search(r"at most (\d+) search queries", call.text)
        # Follow-ups depend only on their search, so a run can be repeated.
        parent = re.search(r"The search was: (.*)", call.text)
        pick = random.Random(parent[1] if parent else f"{call.kind} {call.nth}").choices
        queries = [
            " ".join(pick(WORDS, k=4)) for _ in range(int(wanted[1]) if wanted else 0)
        ]
        queries = [
            {"query": query, "goal": f"Find {query} {'in full ' * 30}"}
            for query in queries
        ]
        shown = re.findall(r"(?m)^\[(L\d+)\] (Fact \d+)", call.text)
        if call.kind == "read":
            facts = list(FACT.finditer(call.text))
            self.facts |= {fact[1] for fact in facts}
            claim = "Fact {} holds" + ", and so on" * 18
            notes = [{"quote": it[0], "claim": claim.format(it[1])} for it in facts]
            return {"learnings": notes, "follow_ups": queries}
        return {
            "plan": {"language": "en", "queries": queries},
            "reflect": {"gaps": ["Nothing on neap tides"], "queries": queries},
            "clarify": {"questions": ["Which coast?", "Which century?"]},
            "answer": {
                "conclusion": "By harmonic analysis. {1} [{0}].".format(
                    *(shown or ["??"])[0]
                ),
                "answer": "Harmonics",
                "found": True,
            },
            "write": "# Harmonics\n\nBy harmonic analysis.\n\n## Theme\n\n"
            + "\n\n".join(f"{fact} {'is written up ' * 23}[{n}]." for n, fact in shown),
        }[call.kind]

    def __enter__(self):
        """Serve on loopback."""
        services = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                status, reply, headers = services.respond(
                    body, self.headers["authorization"]
                )
                content_type, text = encode(body, status, reply)
                self.send_response(status)
                for name, value in {"content-type": content_type, **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *details):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *details):
                pass  # the program hung up, as some tests intend

        self.server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(
            target=self.server.serve_forever, args=(0.02,), daemon=True
        ).start()
        return self

    def __exit__(self, *details):
        self.closed.set()
        self.server.shutdown()
        self.server.server_close()

    def environment(self):
        return {
            "OPENAI_API_KEY": MODEL_KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "FIRECRAWL_API_KEY": SEARCH_KEY,
            "FIRECRAWL_BASE_URL": self.url,
            # What is bound for elsewhere, such as tiktoken's download, is refused here.
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
        }
