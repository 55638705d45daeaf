package io.phaseloop;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a method, or every method of a class, whose result must not be dropped. Error Prone knows
 * such an annotation by its name, and then flags a call whose promise nothing waits for, as in
 * {@code thenAccept(text -> Fs.writeFile(file, text))}.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface CheckReturnValue {}
