package keystress.host;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.net.DatagramSocket;
import java.net.ProtocolFamily;
import java.net.Socket;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import keystress.load.LocalCluster;
import org.apache.flink.util.FlinkUserCodeClassLoader;

/**
 * Denies the job Java's sockets. A function that writes to a database would otherwise do so with every made-up
 * record. It guards against accidents, and is no sandbox: native code and child processes are not held back.
 */
public final class NoNetwork extends SelectorProvider {
    private static final AtomicBoolean ATTEMPTED = new AtomicBoolean();
    private static final StackWalker STACK = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    /** Set in a JVM that also runs Flink's own services, which need their sockets. */
    private static boolean isCluster;

    public NoNetwork() {}

    /** Runs a {@link LocalCluster} whose jobs have no network. */
    public static void main(String[] args) throws Exception {
        isCluster = true;
        install(Path.of(System.getProperty("java.io.tmpdir")));
        LocalCluster.main(args);
    }

    @SuppressWarnings("deprecation") // nothing replaces these factories for code that makes its own sockets
    static void install(Path scratch) throws IOException {
        System.setProperty("java.nio.channels.spi.SelectorProvider", NoNetwork.class.getName());
        // Names are looked up in this file alone, so no name server is asked.
        String names = "127.0.0.1 localhost " + System.getProperty("keystress.hostname", "") + "\n";
        Path hosts = Files.writeString(Files.createTempFile(scratch, "hosts", ".txt"), names);
        System.setProperty("jdk.net.hosts.file", hosts.toString());
        Socket.setSocketImplFactory(() -> unlessRefused("java.net.SocketImpl", "createPlatformSocketImpl", false));
        DatagramSocket.setDatagramSocketImplFactory(NoNetwork::refuse);
    }

    /** Reports whether a socket was refused since the last call. The job may have caught the exception. */
    static boolean takeAttempt() {
        return ATTEMPTED.getAndSet(false);
    }

    static void failIfAttempted() {
        if (ATTEMPTED.get()) {
            refuse();
        }
    }

    private static <T> T refuse() {
        ATTEMPTED.set(true);
        throw new UncheckedIOException(new IOException("keystress does not let the job use the network"));
    }

    /** Calls the static method of the JDK that would have been called without this class. */
    private static <T> T unlessRefused(String className, String method, Object... args) {
        if (!isCluster || STACK.walk(frames -> frames.anyMatch(NoNetwork::isOfAJob))) {
            return refuse();
        }
        try {
            Method own = Arrays.stream(Class.forName(className).getDeclaredMethods())
                    .filter(declared -> declared.getName().equals(method))
                    .findFirst()
                    .orElseThrow();
            own.setAccessible(true);
            return Reflect.cast(own.invoke(null, args));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static boolean isOfAJob(StackWalker.StackFrame frame) {
        return frame.getDeclaringClass().getClassLoader() instanceof FlinkUserCodeClassLoader;
    }

    private static SelectorProvider platform() {
        return unlessRefused("sun.nio.ch.DefaultSelectorProvider", "get");
    }

    @Override
    public DatagramChannel openDatagramChannel() {
        return refuse();
    }

    @Override
    public DatagramChannel openDatagramChannel(ProtocolFamily family) {
        return refuse();
    }

    @Override
    public Pipe openPipe() throws IOException {
        return platform().openPipe();
    }

    @Override
    public AbstractSelector openSelector() throws IOException {
        return platform().openSelector();
    }

    @Override
    public ServerSocketChannel openServerSocketChannel() throws IOException {
        return platform().openServerSocketChannel();
    }

    @Override
    public SocketChannel openSocketChannel() throws IOException {
        return platform().openSocketChannel();
    }
}
