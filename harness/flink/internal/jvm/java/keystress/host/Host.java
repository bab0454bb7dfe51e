package keystress.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import keystress.host.Protocol.Reply;
import keystress.host.Protocol.Request;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectReader;

/** Answers keystress's requests until standard input ends. */
public final class Host {
    static final ObjectMapper JSON = new ObjectMapper();

    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final Watchdog watchdog = new Watchdog(failure -> reply(new Reply(null, failure)));
    private final Map<Integer, Session> sessions = new HashMap<>();
    private Topology topology;

    private Host() {}

    public static void main(String[] args) {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8), 1 << 16);
        System.setIn(InputStream.nullInputStream());
        System.setOut(System.err);
        try {
            new Host().serve(in);
        } catch (Throwable e) {
            e.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
    }

    private void serve(BufferedReader in) throws IOException {
        ObjectReader requests = JSON.readerFor(Request.class);
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            Request request = requests.readValue(line);
            watchdog.begin();
            Reply reply;
            try {
                reply = answer(request);
            } catch (Throwable e) {
                reply = new Reply(null, Failure.of(e, Watchdog.operator));
            }
            watchdog.end();
            if (reply != null) {
                reply(reply);
            }
        }
    }

    /** Returns null for a request that has no reply. Its failure is kept for the session's next one. */
    private Reply answer(Request request) throws Exception {
        Session session = sessions.get(request.session());
        switch (request.op()) {
            case "load":
                watchdog.start(request.load().debugging());
                topology = new Topology(new JobJar(request.load()), request.load());
                return new Reply(Survey.describe(topology), null);
            case "probe":
                return Survey.probe(topology, request.inputs());
            case "plan":
                return new Reply(new LoadGraph(topology, request.plan()).write(), null);
            case "open":
                sessions.put(request.session(), new Session(topology, request.setup()));
                return null;
            case "feed":
                session.attempt(() -> session.feed(request.input()));
                return null;
            case "advance":
                session.attempt(() -> session.advance(request.to()));
                return null;
            case "sweep":
                session.attempt(session::sweep);
                return null;
            case "restart":
                session.attempt(() -> session.restart(request.parallelism()));
                return null;
            case "sync":
                return session.ask(() -> null);
            case "checkpoint":
                return session.ask(session::checkpoint);
            case "contents":
                return session.ask(session::contents);
            case "close":
                return sessions.remove(request.session()).close();
            default:
                throw new IllegalArgumentException("no such request: " + request.op());
        }
    }

    private synchronized void reply(Reply reply) {
        try {
            out.write((Protocol.REPLY_MARK + JSON.writeValueAsString(reply) + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
