package keystress.host;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.commons.lang3.ClassUtils;
import org.apache.commons.lang3.reflect.FieldUtils;

/** Reaches the parts of Flink that are private, or that differ between its versions. */
final class Reflect {
    private Reflect() {}

    private static final ClassValue<List<Field>> DATA_FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            if (type.getSuperclass() == null || isPlatform(type)) {
                return List.of();
            }
            List<Field> fields = new ArrayList<>(get(type.getSuperclass()));
            for (Field field : type.getDeclaredFields()) {
                boolean isData = (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0;
                if (isData && !field.isSynthetic() && field.trySetAccessible()) {
                    fields.add(field);
                }
            }
            return fields;
        }
    };

    private static final ClassValue<Map<String, Optional<Field>>> FIELDS_BY_NAME = new ClassValue<>() {
        @Override
        protected Map<String, Optional<Field>> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    private static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            return ClassUtils.getAllInterfaces(type).stream()
                    .filter(face -> Modifier.isPublic(face.getModifiers()))
                    .toArray(Class<?>[]::new);
        }
    };

    /** Returns the fields that hold a value's data, those of its superclasses first. */
    static List<Field> dataFields(Class<?> type) {
        return DATA_FIELDS.get(type);
    }

    static boolean isPlatform(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader() == ClassLoader.getPlatformClassLoader();
    }

    @SuppressWarnings("unchecked")
    static <T> T cast(Object value) {
        return (T) value;
    }

    /** Returns the first of some fields that an object has, or null. */
    static <T> T field(Object owner, String... names) {
        for (String name : names) {
            Optional<Field> field = findField(owner, name);
            if (field.isPresent()) {
                return cast(read(field.get(), owner));
            }
        }
        return null;
    }

    static void set(Object owner, String name, Object value) throws IllegalAccessException {
        findField(owner, name).orElseThrow().set(owner, value);
    }

    private static Optional<Field> findField(Object owner, String name) {
        return owner == null ? Optional.empty() : FIELDS_BY_NAME.get(owner.getClass()).computeIfAbsent(
                name, unused -> Optional.ofNullable(FieldUtils.getField(owner.getClass(), name, true)));
    }

    static Object read(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Calls a method, and throws what it throws. */
    static Object call(Method method, Object owner, Object... args) throws Exception {
        try {
            return method.invoke(owner, args);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw (Exception) e.getCause();
        }
    }

    /** Returns an object with all the interfaces of another. */
    static <T> T proxy(T like, InvocationHandler handler) {
        return cast(Proxy.newProxyInstance(Reflect.class.getClassLoader(), INTERFACES.get(like.getClass()), handler));
    }

    /** Implements an interface by the names of its methods. The others do nothing, and return what is empty. */
    static <T> T stub(Class<T> face, Map<String, Function<Object[], Object>> methods) {
        InvocationHandler handler = (proxy, method, args) -> {
            Function<Object[], Object> body = methods.get(method.getName());
            return body == null ? empty(method.getReturnType()) : body.apply(args);
        };
        return face.cast(Proxy.newProxyInstance(face.getClassLoader(), new Class<?>[] {face}, handler));
    }

    /** Returns the zero of a primitive type, an empty array or Optional, or else null. */
    static Object empty(Class<?> type) {
        if (type.isArray()) {
            return Array.newInstance(type.getComponentType(), 0);
        }
        if (type.isPrimitive() && type != void.class) {
            return Array.get(Array.newInstance(type, 1), 0);
        }
        return type == Optional.class ? Optional.empty() : null;
    }
}
