package keystress;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/**
 * Runs another class's main for as long as standard input stays open. The system closes that pipe
 * however keystress ends, so no JVM outlives it.
 *
 * <p>It depends on no other file, since it also runs the compiler, straight from this source.
 */
public final class Lifeline {
    public static void main(String[] args) throws Exception {
        Thread watcher = new Thread(Lifeline::haltAtEndOfInput, "lifeline");
        watcher.setDaemon(true);
        watcher.start();
        Object rest = Arrays.copyOfRange(args, 1, args.length);
        try {
            Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
        } catch (InvocationTargetException e) {
            e.getCause().printStackTrace();
            Runtime.getRuntime().halt(1); // it may have left threads that never end
        }
    }

    private static void haltAtEndOfInput() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException e) {
            e.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
    }
}
