package keystress.load;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.net.InetSocketAddress;
import java.net.Socket;

/**
 * The way from a subtask back to keystress.
 *
 * @param token keeps the records from anyone else who can reach the port
 */
public record Link(String host, int port, String token) implements Serializable {
    private static final int CONNECT_MILLIS = 10_000;
    /** What waits here is out of keystress's sight, and lets one source run ahead of another. */
    private static final int RECEIVE_BYTES = 128 << 10;

    /** Connects a source, which wants the records from a position on. */
    Socket connectSource(int node, int subtask, long position) throws IOException {
        return connect('S', node, subtask, position);
    }

    Socket connectReporter(int node, int subtask) throws IOException {
        return connect('R', node, subtask, 0);
    }

    private Socket connect(char kind, int node, int subtask, long position) throws IOException {
        Socket socket = new Socket();
        try {
            socket.setReceiveBufferSize(RECEIVE_BYTES);
            socket.setTcpNoDelay(true);
            socket.connect(new InetSocketAddress(host, port), CONNECT_MILLIS);
            DataOutputStream out = new DataOutputStream(socket.getOutputStream());
            out.writeBytes(token);
            out.writeByte(kind);
            out.writeInt(node);
            out.writeInt(subtask);
            out.writeLong(position);
            return socket;
        } catch (IOException e) {
            socket.close();
            throw new IOException("cannot reach keystress at " + host + ":" + port + ": " + e.getMessage());
        }
    }
}
