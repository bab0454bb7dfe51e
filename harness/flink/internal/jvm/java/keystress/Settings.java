package keystress;

import java.io.Serializable;
import java.util.HashMap;

/** What a job is told, as arguments of the form name=value. See stock.go. */
final class Settings implements Serializable {
    private static final long serialVersionUID = 1L;

    private final HashMap<String, String> values = new HashMap<>();

    Settings(String[] args) {
        for (String arg : args) {
            String[] nameAndValue = arg.split("=", 2);
            values.put(nameAndValue[0], nameAndValue[1]);
        }
    }

    String text(String name) {
        return values.get(name);
    }

    long number(String name) {
        return Long.parseLong(text(name));
    }

    int count(String name) {
        return Integer.parseInt(text(name));
    }

    Keys<?> keys() {
        return text("keys").equals("string") ? new Keys.Strings() : new Keys.Longs();
    }

    Values<?> values() {
        int size = count("value-size");
        return size > Long.BYTES ? new Values.Padded(size) : new Values.Plain();
    }
}
